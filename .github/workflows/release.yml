name: Release
on: { push: { tags: ["v[0-9]+.[0-9]+.[0-9]+"] } }
permissions: { contents: read }
defaults: { run: { shell: bash } }

jobs:
  build:
    strategy:
      matrix: { runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest] }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - run: rustup default 1.95.0
      - run: pipx run maturin build --release --out dist
      - name: Try the binary
        run: |
          test "$(target/release/a2a-evidence --version)" = "a2a-evidence ${GITHUB_REF_NAME#v}"
          target/release/a2a-evidence scan testvectors/example/card.json --jwks testvectors/example/jwks.json --require-signature
      - name: Pack it
        run: |
          mkdir archive
          cp target/release/a2a-evidence LICENSE archive
          target/release/a2a-evidence man archive/man
          tar -czf "dist/a2a-evidence-$RUNNER_OS-$RUNNER_ARCH.tar.gz" -C archive .
      - name: Build the Python package, and try it
        run: |
          pipx run maturin build --release --manifest-path bindings/python/Cargo.toml --out dist
          python -m venv "$RUNNER_TEMP/venv"
          for python in "$RUNNER_TEMP"/venv/{bin/python,Scripts/python.exe}; do [ -e "$python" ] && break; done
          "$python" -m pip install dist/a2a_evidence_lib-*.whl
          "$python" -c 'from a2a_evidence import Inspector; assert Inspector().inspect("[]").decision == "fail"'
      - name: Build the Node addon, and try it
        working-directory: bindings/node
        run: npm ci && npm run build && npm test
      - uses: actions/upload-artifact@v4
        with: { name: "release-${{ matrix.runner }}", path: dist }
      - uses: actions/upload-artifact@v4
        with: { name: "addon-${{ matrix.runner }}", path: bindings/node/native }

  npm:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/download-artifact@v5
        with: { pattern: addon-*, merge-multiple: true, path: bindings/node/native }
      - run: npm pack ./bindings/node
      - uses: actions/upload-artifact@v4
        with: { name: release-npm, path: a2a-evidence-*.tgz }

  publish:
    needs: npm
    runs-on: ubuntu-latest
    permissions: { contents: write, id-token: write, attestations: write }
    steps:
      - uses: actions/download-artifact@v5
        with: { pattern: release-*, merge-multiple: true }
      - run: sha256sum a2a* >SHA256SUMS
      - uses: actions/attest-build-provenance@v3
        with: { subject-checksums: SHA256SUMS }
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes a2a* SHA256SUMS
        env: { GH_TOKEN: "${{ github.token }}" }
