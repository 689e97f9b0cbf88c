- id: a2a-evidence
  name: a2a-evidence
  description: Check A2A Agent Cards, without opening a connection
  language: rust
  entry: a2a-evidence scan --offline
  files: '(^|/)(agent[-_]card|\.well-known/agent)\.json$'
  require_serial: true
