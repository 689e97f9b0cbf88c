"""Both packages, installed without an SDK, beside the vectors and the command line."""

import json
import os
import re
from pathlib import Path

import pytest

INSPECT = {
    "python": """
import json, pathlib
from a2a_evidence import Inspector
read = lambda path: pathlib.Path(path).read_bytes()
print(json.dumps([
    Inspector(policy=policy, jwks=read(keys)).inspect(read(card), "https://agent.example.com", name=card).to_dict()
    for card, keys, policy in json.loads(read("cases.json"))
]))""",
    "js": """
import { readFileSync as read } from "node:fs";
import { Inspector } from "a2a-evidence";
console.log(JSON.stringify(JSON.parse(read("cases.json")).map(([card, keys, policy]) =>
  new Inspector({ policy, jwks: read(keys) }).inspect(read(card), { url: "https://agent.example.com", name: card }))));
""",
}


def listed_results(repository):
    """Each vector's card, keys and policy, with its verdict."""
    folders = [repository / "testvectors/sdk", repository / "testvectors/jws"]
    folders += [folder for folder in [Path(os.environ.get("A2A_VECTORS", "absent")) / "sdk"] if folder.is_dir()]
    for folder in folders:
        for vector in json.loads((folder / "manifest.json").read_text()):
            by_flag = {
                name: "verified" if flag else "does_not_verify" for name, flag in vector.get("verified", {}).items()
            }
            for policy, verdict in vector.get("verdict", by_flag).items():
                yield [str(folder / vector["card"]), str(folder / vector["jwks"]), policy], verdict


def comparable(report):
    """Without the time, and without the advice that each interface words for itself."""
    del report["source"]["retrievedAt"]
    for finding in report["findings"]:
        del finding["fix"], finding["message"]
    for signature in report["signature"]["signatures"]:
        del signature["reason"]
    return report


@pytest.mark.parametrize("language", INSPECT)
def test_every_vector_gets_its_listed_result_and_the_command_lines_report(language, repository, tmp_path, run, command):
    cases, verdicts = zip(*listed_results(repository), strict=True)
    (tmp_path / "cases.json").write_text(json.dumps(cases))
    reports = json.loads(run(language, INSPECT[language], has_sdk=False))
    assert len(reports) > 300
    assert [
        case for case, report, verdict in zip(cases, reports, verdicts) if report["signature"]["verdict"] != verdict
    ] == []
    assert not re.search(r"`--[a-z]", json.dumps(reports))
    for (card, keys, policy), report in list(zip(cases, reports))[::7]:
        flags = ["--jwks", keys, "--policy", policy, "--url", "https://agent.example.com", "--format", "json"]
        assert comparable(report) == comparable(json.loads(command("scan", card, *flags)))


def test_the_resolver_names_the_sdk_that_it_lacks(run):
    python = "try:\n import a2a_evidence.sdk\nexcept ImportError as error:\n print(error)"
    assert "pip install 'a2a-sdk" in run("python", python, has_sdk=False)
    javascript = 'await import("a2a-evidence/sdk").catch((error) => console.log(error.message))'
    assert "@a2a-js/sdk" in run("js", javascript, has_sdk=False)


def test_both_packages_have_the_workspaces_version(repository, run, command):
    version = command("--version").decode().split()[1]
    assert json.loads((repository / "bindings/node/package.json").read_text())["version"] == version
    assert run("python", "import a2a_evidence; print(a2a_evidence.__version__)", has_sdk=False) == version
