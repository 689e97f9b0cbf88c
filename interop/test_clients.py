"""A report's `clients` agree with the real SDKs, on every vector and real card, as they are and newly signed."""

import json
import os
import re
from pathlib import Path

import pytest
from a2a.types import AgentCard
from conftest import REPOSITORY
from google.protobuf.json_format import ParseDict, ParseError
from sdks import CLIENTS, ask

EXAMPLE = json.loads((REPOSITORY / "testvectors/example/unsigned-card.json").read_text())
KINDS = {
    "apiKey": "apiKey",
    "http": "httpAuth",
    "oauth2": "oauth2",
    "openIdConnect": "openIdConnect",
    "mutualTLS": "mtls",
}
KIND_BY_FIELD = {"in": "apiKey", "scheme": "httpAuth", "flows": "oauth2", "openIdConnectUrl": "openIdConnect"}
LEAST_AGREEMENT = 0.99


def odd_cards():
    legacy = {name: value for name, value in EXAMPLE.items() if not name.startswith(("security", "supported"))}
    legacy["url"] = "https://agent.example.com/a2a"
    bearer, required = {"type": "http", "scheme": "bearer"}, [{"main": ["read"]}]
    flow = {"tokenUrl": "https://login.example.com/token", "scopes": {"read": "Read"}}
    flows = {"clientCredentials": flow, "password": flow}
    members = [{"name": 5}, {"skills": ["a"]}, {"version": True}, {"skills": None}, {"provider": "Example"}]
    members += [{"capabilities": value} for value in ({"streaming": "false"}, {"push_notifications": True}, {}, ["a"])]
    members += [{"provider": {"url": "x"}}, {"skills": [{"id": "a"}]}, {"defaultInputModes": "text/plain"}]
    members += [{"supportsAuthenticatedExtendedCard": True}, {"capabilities": {"extendedAgentCard": True}}]
    members += [{"securitySchemes": {"main": scheme}} for scheme in (bearer, {"scheme": "bearer"}, {"type": "bearer"})]
    members += [{"securitySchemes": {"main": {"type": "oauth2", "flows": flows}}}]
    members += [{"securitySchemes": {"main": {"oauth2SecurityScheme": {"flows": flows}}}}]
    members += [{"security": required, "securityRequirements": value} for value in ([], None, required)]
    members += [{"securityRequirements": [{"schemes": {"main": value}}]} for value in (["read"], {})]
    for params in [json.loads('{"a":' * depth + "1" + "}" * depth) for depth in range(46, 52)] + [{"__proto__": 1}]:
        members.append({"capabilities": {"extensions": [{"uri": "urn:a", "params": params}]}})
    return [base | one for one in members for base in (EXAMPLE, legacy, EXAMPLE | {"url": legacy["url"]})]


def field(value, name, spellings=2):
    names = [name, re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)][:spellings]
    return next((value[one] for one in names if isinstance(value, dict) and value.get(one) is not None), None)


def meaning(card, versions, spellings=2):
    """What the card says in the fields of these versions, whose first has the last word."""

    def get(value, name):
        return field(value, name, spellings)

    def first(current, old):
        return next(filter(None, ({1: current, 0: old}[version] for version in versions)), None)

    def requirements(owner):
        def entries(one):
            one = one.get("schemes", one) if isinstance(one, dict) else {"?": one}
            return {
                name: get(scopes, "list") or (scopes if isinstance(scopes, list) else [])
                for name, scopes in one.items()
            }

        stated = first(get(owner, "securityRequirements"), get(owner, "security")) or []
        return [entries(one) for one in stated] if isinstance(stated, list) else stated

    def scheme(one):
        wrapped = next(
            ((kind, body) for kind in KINDS.values() if (body := get(one, f"{kind}SecurityScheme")) is not None), None
        )
        implied = next((kind for name, kind in KIND_BY_FIELD.items() if get(one, name)), None)
        old_kind = KINDS.get(str(get(one, "type")), None if get(one, "type") else implied)
        kind, body = first(wrapped, old_kind and (old_kind, one)) or ("unknown", None)
        return kind, sorted(name for name, flow in (get(body, "flows") or {}).items() if flow is not None)

    def is_on(flag):
        return flag in (True, 1) or str(flag).lower() in ("true", "yes")

    capabilities, skills, schemes = (get(card, name) for name in ("capabilities", "skills", "securitySchemes"))
    interfaces = get(card, "supportedInterfaces")
    is_whole = isinstance(interfaces, list) and all(
        get(one, "url") and get(one, "protocolBinding") for one in interfaces
    )
    extended = first(
        is_on(get(capabilities, "extendedAgentCard")), is_on(get(card, "supportsAuthenticatedExtendedCard"))
    )
    return {
        "has an endpoint": bool(first(is_whole and interfaces, get(card, "url"))),
        "schemes": {name: scheme(one) for name, one in schemes.items()} if isinstance(schemes, dict) else schemes or {},
        "requirements": [requirements(owner) for owner in [card, *(skills if isinstance(skills, list) else [])]],
        "flags": [is_on(get(capabilities, "streaming")), is_on(get(capabilities, "pushNotifications")), bool(extended)],
        "modes": [get(card, name) or [] for name in ("defaultInputModes", "defaultOutputModes")],
        "objects": [isinstance(get(card, name) or {}, dict) for name in ("capabilities", "provider")]
        + [isinstance(skill, dict) for skill in skills or []],
    }


def real_reading(client, card, read):
    if read is None:
        return "refuses"
    version = 0 if client == "python-0.3" else 1
    understood = meaning(read, [version], spellings=1)
    is_usable = understood["has an endpoint"] and all(understood["objects"])
    is_usable &= (
        all(kind != "unknown" for kind, _ in dict(understood["schemes"] or {}).values())
        if isinstance(understood["schemes"], dict)
        else False
    )
    try:
        ParseDict(
            {name: value for name, value in read.items() if name != "signatures"} if version else {},
            AgentCard(),
            ignore_unknown_fields=True,
            max_recursion_depth=500,
        )
    except ParseError:
        is_usable = False
    is_faithful = any(understood == meaning(card, order) for order in ([1, 0], [0, 1]))
    return "reads" if is_usable and is_faithful else "misreads"


@pytest.fixture
def corpus(tool, tmp_path):
    """Cards by the key set that they are checked with."""
    vectors = REPOSITORY / "testvectors/sdk"
    groups, ours = {}, tmp_path / "k.json"
    for vector in json.loads((vectors / "manifest.json").read_text()):
        groups.setdefault(vectors / vector["jwks"], []).append(vectors / vector["card"])
    paths = sorted((vectors / "cards").glob("*.json"))
    if "A2A_VECTORS" in os.environ:
        groups[ours] = sorted(Path(os.environ["A2A_VECTORS"], "real-cards").glob("*.json"))
        paths += groups[ours]
    assert tool("keygen", "--key", "k.pem", "--jwks", ours).returncode == 0
    named = [(path.name, json.loads(path.read_bytes())) for path in paths]
    for name, card in named + [(f"odd-{index}.json", card) for index, card in enumerate(odd_cards())]:
        path = tmp_path / f"signed-{name}"
        path.write_text(json.dumps({name: value for name, value in card.items() if name != "signatures"}))
        tool("sign", path, "--key", "k.pem", "--out", path)
        groups.setdefault(ours, []).append(path)
    return groups


def test_the_table_agrees_with_the_sdks(tool, corpus):
    exceptions, seen = {client: [] for client in CLIENTS}, {client: [] for client in CLIENTS}
    for keys, paths in corpus.items():
        lines = tool("scan", *paths, "--jwks", keys, "--offline", "--format", "jsonl").stdout.splitlines()
        reports = {report["source"]["target"]: report for report in map(json.loads, lines) if "clients" in report}
        paths = [path for path in dict.fromkeys(paths) if str(path) in reports]
        for client in CLIENTS:
            for path, answer in zip(paths, ask(client, keys, paths), strict=True):
                (ours,) = (row for row in reports[str(path)]["clients"] if row["client"] == client)
                signature = ours["signature"] and ("accepts" if answer["accepted"] else "refuses")
                real = (real_reading(client, json.loads(path.read_bytes()), answer["card"]), signature)
                seen[client].append(real)
                if real != (ours["card"], ours["signature"]):
                    exceptions[client].append(f"{path.name}: really {real}, not {ours}")
    for client, wrong in exceptions.items():
        print(f"{client}: {len(seen[client]) - len(wrong)} of {len(seen[client])} agree", *wrong, sep="\n  ")
    for client, wrong in exceptions.items():
        assert {"reads", "misreads", "accepts", "refuses"} <= {word for pair in seen[client] for word in pair}
        assert 1 - len(wrong) / len(seen[client]) >= LEAST_AGREEMENT
