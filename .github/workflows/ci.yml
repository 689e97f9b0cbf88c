name: CI
on: { push: { branches: [main] }, pull_request: {} }
permissions: { contents: read }

jobs:
  checks:
    runs-on: ubuntu-latest
    container: rust:1.100-trixie
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - uses: actions/setup-node@8fccf151e3ba8038c300f83b40c8fd1e94f9c5ce # v7.2.0
        with: { node-version: 26, package-manager-cache: false }
      - run: .ci/run

  action:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - id: gate
        uses: ./
        with:
          card: testvectors/example/card.json
          jwks: testvectors/example/jwks.json
          require-signature: true
      - run: test "$VERDICT" = verified
        env: { VERDICT: "${{ steps.gate.outputs.verdict }}" }
