FROM rust:1.100-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package a2a-evidence && mkdir /data

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/a2a-evidence /usr/local/bin/
COPY --from=build --chown=nonroot:nonroot /data /data
VOLUME /data
EXPOSE 8090
ENTRYPOINT ["a2a-evidence"]
CMD ["serve", "--listen", "0.0.0.0:8090", "--data", "/data"]
