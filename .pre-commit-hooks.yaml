- id: a2a-evidence
  name: a2a-evidence
  description: Check A2A Agent Cards, without opening a connection
  # pip builds the command with Cargo.lock, which pre-commit's `rust` would ignore.
  language: python
  entry: a2a-evidence scan --offline
  files: '(^|/)(agent[-_]card|\.well-known/agent)\.json$'
  require_serial: true
