name: a2a-evidence
description: Check an A2A Agent Card, verify its signatures and write an evidence report
branding: { icon: shield, color: blue }

inputs:
  card: { description: "A file, a folder or a URL. With lock, it defaults to every entry" }
  lock: { description: "Hold each card to its entry in this lock file" }
  url: { description: "Where a local card is or will be published" }
  policy: { description: "default, strict, interop or a TOML file" }
  require-signature: { description: "Fail unless a signature is verified", default: "false" }
  jwks: { description: "A file with the only public keys to verify with" }
  baseline: { description: "Fail on unapproved changes since this card or bundle" }
  probe: { description: "Also run the live checks that start no task", default: "false" }
  fail-on: { description: "The least severity that fails: critical, high, medium, low or none" }
  timeout: { description: "Seconds for one retrieval" }
  binary: { description: "An installed a2a-evidence to use" }
  sha256: { description: "The digest that the release's archive must have" }

outputs:
  result: { description: "pass, fail or incomplete", value: "${{ steps.inspect.outputs.result }}" }
  verdict: { description: "The signature verdict", value: "${{ steps.inspect.outputs.verdict }}" }
  grade: { description: "A, B, C, D or F", value: "${{ steps.inspect.outputs.grade }}" }
  compliance-score: { description: "From 0 to 100", value: "${{ steps.inspect.outputs.compliance-score }}" }
  trust-score: { description: "From 0 to 100", value: "${{ steps.inspect.outputs.trust-score }}" }
  availability-score: { description: "From 0 to 100, with probe", value: "${{ steps.inspect.outputs.availability-score }}" }
  production-ready: { description: "true or false", value: "${{ steps.inspect.outputs.production-ready }}" }
  error-count: { description: "Findings that fail the card, and incomplete inspections", value: "${{ steps.inspect.outputs.error-count }}" }
  warning-count: { description: "Other findings above info that are not waived", value: "${{ steps.inspect.outputs.warning-count }}" }
  report: { description: "The path of the JSON report", value: "${{ steps.inspect.outputs.report }}" }
  sarif: { description: "The path of the SARIF file", value: "${{ steps.inspect.outputs.sarif }}" }

runs:
  using: composite
  steps:
    - id: install
      if: inputs.binary == ''
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        INPUT_SHA256: ${{ inputs.sha256 }}
      run: '"$GITHUB_ACTION_PATH/action/install"'
    - id: inspect
      shell: bash
      env:
        INPUT_BINARY: ${{ inputs.binary || steps.install.outputs.binary }}
        INPUT_CARD: ${{ inputs.card }}
        INPUT_LOCK: ${{ inputs.lock }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_REQUIRE_SIGNATURE: ${{ inputs.require-signature }}
        INPUT_JWKS: ${{ inputs.jwks }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_PROBE: ${{ inputs.probe }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
      run: '"$GITHUB_ACTION_PATH/action/inspect"'
