name: Release
on: { push: { tags: ["v[0-9]+.[0-9]+.[0-9]+"] } }
permissions: { contents: read }
defaults: { run: { shell: bash } }

jobs:
  build:
    strategy:
      matrix: { runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, windows-latest] }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - uses: actions/setup-node@8fccf151e3ba8038c300f83b40c8fd1e94f9c5ce # v7.2.0
        with: { node-version: 26, package-manager-cache: false }
      - run: rustup default 1.100.1
      - run: .ci/release
        env: { VERSION: "${{ github.ref_name }}" }
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with: { name: "release-${{ matrix.runner }}", path: dist }
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with: { name: "addon-${{ matrix.runner }}", path: bindings/node/native }

  npm:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: { pattern: addon-*, merge-multiple: true, path: bindings/node/native }
      - run: npm pack ./bindings/node
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with: { name: release-npm, path: a2a-evidence-*.tgz }

  publish:
    needs: npm
    runs-on: ubuntu-latest
    permissions: { contents: write, id-token: write, attestations: write }
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: { pattern: release-*, merge-multiple: true }
      - run: sha256sum a2a* >SHA256SUMS
      - uses: actions/attest-build-provenance@a2bbfa25375fe432b6a289bc6b6cd05ecd0c4c32 # v4.1.0
        with: { subject-checksums: SHA256SUMS }
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes a2a* SHA256SUMS
        env: { GH_TOKEN: "${{ github.token }}" }
