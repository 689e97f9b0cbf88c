# One process:                 docker compose up
# Two replicas on PostgreSQL:  docker compose --profile replicas up replica
x-service: &service
  build: .
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  restart: unless-stopped
  stop_grace_period: 25s

services:
  a2a-evidence:
    <<: *service
    ports: ["127.0.0.1:8090:8090"]
    environment: [A2A_EVIDENCE_TOKEN, A2A_EVIDENCE_WEBHOOK_SECRET]
    volumes: ["data:/data"]

  replica:
    <<: *service
    profiles: [replicas]
    deploy: { replicas: 2 }
    ports: ["127.0.0.1:8091-8092:8090"]
    environment:
      - A2A_EVIDENCE_TOKEN
      - A2A_EVIDENCE_WEBHOOK_SECRET
      - A2A_EVIDENCE_DATABASE_URL=postgres://a2a:${POSTGRES_PASSWORD:-}@postgres/a2a?sslmode=disable
    networks: [default, database]
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    profiles: [replicas]
    environment: [POSTGRES_USER=a2a, POSTGRES_PASSWORD]
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    restart: unless-stopped
    healthcheck:
      # Over TCP, since the server that sets a new database up listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=a2a]
      interval: 2s
      retries: 30

networks:
  database: { internal: true }

volumes:
  data:
  postgres:
