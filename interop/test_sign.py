"""The SDKs accept exactly the cards that `sign` says they will."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import REPOSITORY

HERE = REPOSITORY / "interop"
VERIFIERS = {
    "a2a-sdk 1.x (Python)": [sys.executable, HERE / "sdk_verify.py"],
    "a2a-sdk 0.3 (Python)": [REPOSITORY / "target/venv-0.3/bin/python", HERE / "sdk_verify.py"],
    "@a2a-js/sdk 1.x": ["node", HERE / "sdk_verify.js"],
}
EXAMPLE = json.loads((REPOSITORY / "testvectors/example/unsigned-card.json").read_text())


def source_cards():
    paths = sorted((REPOSITORY / "testvectors/sdk/cards").glob("*.json"))
    if "A2A_VECTORS" in os.environ:
        paths += sorted(Path(os.environ["A2A_VECTORS"], "real-cards").glob("*.json"))
    cards = [json.loads(path.read_bytes()) for path in paths]
    odd_values = [{"name": 5}, {"skills": ["a"]}, {"version": True}, {"capabilities": {"streaming": "true"}}]
    odd_values += [{"provider": {"url": "x"}}, {"skills": [{"id": "a"}]}, {"defaultInputModes": "text/plain"}]
    for depth in range(46, 52):
        params = json.loads('{"a":' * depth + "1" + "}" * depth)
        odd_values.append({"capabilities": {"extensions": [{"uri": "urn:a", "params": params}]}})
    cards += [EXAMPLE | members for members in odd_values]
    return [{name: value for name, value in card.items() if name != "signatures"} for card in cards]


@pytest.mark.parametrize(("alg", "cards"), [("ES256", source_cards()), ("EdDSA", [EXAMPLE, EXAMPLE | {"x": 1}])])
def test_forecasts_come_true(tool, tmp_path, alg, cards):
    assert tool("keygen", "--key", "k.pem", "--jwks", "k.json", "--alg", alg).returncode == 0
    notes = {}
    for index, card in enumerate(cards):
        (tmp_path / f"{index}.json").write_text(json.dumps(card))
        result = tool("sign", f"{index}.json", "--key", "k.pem", "--out", f"{index}.json")
        assert result.returncode == 0 or "not an Agent Card" in result.stderr or "holds a key set" in result.stderr
        notes[f"{index}.json"] = result.stderr

    for sdk, command in VERIFIERS.items():
        forecast = {name: f"{sdk} will accept" in text for name, text in notes.items() if f"{sdk} will" in text}
        output = subprocess.run([*command, "k.json", *forecast], cwd=tmp_path, capture_output=True, check=True)
        actual = dict(zip(forecast, json.loads(output.stdout), strict=True))
        assert {name: notes[name] for name in forecast if forecast[name] != actual[name]} == {}, sdk
        assert not forecast or set(actual.values()) == {True, False}
        print(f"{alg}: {sdk} accepts {sum(actual.values())} of {len(actual)}, as forecast")
