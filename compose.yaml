services:
  a2a-evidence:
    build: .
    ports: ["127.0.0.1:8090:8090"]
    environment: [A2A_EVIDENCE_TOKEN, A2A_EVIDENCE_WEBHOOK_SECRET]
    volumes: ["data:/data"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    restart: unless-stopped
    stop_grace_period: 25s

volumes:
  data:
