"""The manual's programs, with the official SDKs' clients and servers over loopback HTTPS."""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from a2a_evidence import Signer, generate_key
from loopback import free_port, serving, write_certificates
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

LANGUAGES = ["python", "js"]
REPOSITORY = Path(__file__).resolve().parents[2]
EXAMPLE_ORIGIN = "https://agent.example.com"


def snippet(page, heading, language, origin=EXAMPLE_ORIGIN):
    """The first block of that language under a heading, pointed at our own server."""
    section = (REPOSITORY / page).read_text().split(f"# {heading}\n")[1]
    code = re.search(f"```{language}\n(.*?)```", section, re.DOTALL)[1].replace(EXAMPLE_ORIGIN, origin)
    if language == "python":
        return code.replace("Inspector(", "Inspector(allow_private=True, ")
    return code.replace("Inspector({", "Inspector({ allowPrivate: true,")


@contextlib.contextmanager
def sdk_server(language, folder, port):
    """An agent that signs and serves its card with the manual's own lines."""
    template = (Path(__file__).parent / f"server.{'py' if language == 'python' else 'js'}.in").read_text()
    script = Path(os.environ["INSTALLED"]) / "with-sdk" / ("server.py" if language == "python" else "server.mjs")
    script.write_text(template.replace("SIGNING\n", snippet("docs/packages.md", "Signing", language)))
    server = subprocess.Popen([sys.executable if language == "python" else "node", script, str(port)], cwd=folder)
    try:
        while True:
            assert server.poll() is None
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        yield
    finally:
        server.kill()
        server.wait()


SEND = {
    "python": """
from a2a.client import create_client
from a2a.helpers import new_text_message
from a2a.types import Role, SendMessageRequest
async def ask():
    request = SendMessageRequest(message=new_text_message("When?", role=Role.ROLE_USER))
    async for reply in (await create_client(card)).send_message(request):
        print(reply.message.parts[0].text, len(card.security_schemes))
asyncio.run(ask())
""",
    "js": """
import { SendMessageRequest } from "@a2a-js/sdk";
const reply = await client.sendMessage(SendMessageRequest.fromJSON({ message: { messageId: "1", role: "ROLE_USER", parts: [{ text: "When?" }] } }));
console.log(reply.parts[0].content.value, Object.values(client.agentCard.securitySchemes).filter(({ scheme }) => scheme.$case).length);
""",
}


@pytest.mark.parametrize("server", LANGUAGES)
def test_each_client_talks_to_each_signed_server(server, tmp_path, example, run, command):
    port = free_port()
    origin = f"https://127.0.0.1:{port}"
    card = json.loads(example("unsigned-card.json"))
    card["capabilities"] = {"streaming": False}
    card["description"] = "Marées et courants 🌊"
    # For a 0.3 interface, the Python server adds 0.3 fields to the card.
    card["supportedInterfaces"] = [
        {"url": f"{origin}/a2a", "protocolBinding": "JSONRPC", "protocolVersion": version} for version in ("1.0", "0.3")
    ]
    (tmp_path / "card.json").write_text(json.dumps(card))
    (tmp_path / "key.pem").write_text(generate_key())
    write_certificates(tmp_path, ["127.0.0.1"])
    with sdk_server(server, tmp_path, port):
        assert command("scan", origin, "--require-signature", "--ca-cert", "ca.pem").startswith(b"PASS")
        for client in LANGUAGES:
            program = snippet("README.md", "In Python and Node", client, origin) + SEND[client]
            assert run(client, program) == "High water is at noon. 1"


RESOLVE = {
    "python": """
import asyncio, json, pathlib
import httpx, jwt
from a2a.client import A2ACardResolver
from a2a.utils.signing import create_signature_verifier
from a2a_evidence import Inspector, Rejected
from a2a_evidence.sdk import VerifyingResolver

async def outcomes(client, origin, path, keys):
    keys = pathlib.Path(keys).read_text()
    key = jwt.PyJWK(json.loads(keys)["keys"][0])
    try:
        verifier = create_signature_verifier(lambda kid, jku: key, [key.algorithm_name])
        theirs = bool(await A2ACardResolver(client, origin).get_agent_card(path, signature_verifier=verifier))
    except Exception:
        theirs = False
    try:
        await VerifyingResolver(origin, Inspector(jwks=keys, allow_private=True)).get_agent_card(path)
    except Rejected as rejected:
        return theirs, rejected.report.verdict
    return theirs, "resolved"

async def main():
    async with httpx.AsyncClient() as client:
        print(json.dumps([await outcomes(client, *case) for case in json.load(open("cases.json"))]))
asyncio.run(main())
""",
    "js": """
import { createPublicKey } from "node:crypto";
import { readFileSync as read } from "node:fs";
import { verifyAgentCardSignature } from "@a2a-js/sdk";
import { Inspector } from "a2a-evidence";
import { VerifyingResolver } from "a2a-evidence/sdk";
console.debug = () => {};
const outcomes = [];
for (const [origin, path, keys] of JSON.parse(read("cases.json"))) {
  const verify = verifyAgentCardSignature(async () => createPublicKey({ key: JSON.parse(read(keys)).keys[0], format: "jwk" }));
  const theirs = await fetch(`${origin}/${path}`).then((response) => response.json()).then(verify).then(() => true, () => false);
  const resolver = new VerifyingResolver(new Inspector({ jwks: read(keys), allowPrivate: true }));
  outcomes.push([theirs, await resolver.resolve(origin, path).then(() => "resolved", (error) => error.report.verdict)]);
}
console.log(JSON.stringify(outcomes));
""",
}


@pytest.mark.parametrize(("language", "sdk"), [("python", "a2a-sdk"), ("js", "@a2a-js/sdk")])
def test_tampered_cards_that_an_sdk_accepts_are_refused(language, sdk, tmp_path, run):
    folder, port = REPOSITORY / "testvectors/sdk", free_port()
    tampered = [vector for vector in json.loads((folder / "manifest.json").read_text()) if vector["tampered"]]
    cases = [[f"https://127.0.0.1:{port}", vector["card"], str(folder / vector["jwks"])] for vector in tampered]
    (tmp_path / "cases.json").write_text(json.dumps(cases))
    write_certificates(tmp_path, ["127.0.0.1"])
    with serving(StaticFiles(directory=folder), port, tmp_path):
        outcomes = json.loads(run(language, RESOLVE[language]))

    for vector, (_, ours) in zip(tampered, outcomes, strict=True):
        assert (ours == "does_not_verify") == (not vector["verified"]["interop"]), vector["id"]
    accepted = [ours for theirs, ours in outcomes if theirs]
    counts = [len(tampered), len(accepted), len(accepted) - accepted.count("resolved")]
    assert f"| `{sdk}` | {' | '.join(map(str, counts))} |" in (REPOSITORY / "docs/packages.md").read_text()


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_gateway_holds_bytes_to_its_lock_file(language, tmp_path, example, run, command):
    port, signer, card = free_port(), Signer(generate_key()), json.loads(example("unsigned-card.json"))
    origin, signed = f"https://127.0.0.1:{port}", signer.sign(card).text
    write_certificates(tmp_path, ["127.0.0.1"])
    routes = [
        Route("/.well-known/agent-card.json", lambda _: Response(signed, media_type="application/json")),
        Route("/.well-known/jwks.json", lambda _: Response(signer.jwks)),
    ]
    with serving(Starlette(routes=routes), port, tmp_path):
        command("lock", origin, "--lock", "a2a.lock", "--ca-cert", "ca.pem")

    others = [Signer(generate_key(), kid=signer.kid).sign(card).text, signer.sign(card | {"name": "New"}).text]
    cases = [[text, origin] for text in (signed, json.dumps(card), *others)] + [[signed, EXAMPLE_ORIGIN]]
    program = {
        "python": "import json, sys\nfrom a2a_evidence import Inspector\ninspector = Inspector(lock='a2a.lock')\n"
        "print(*(inspector.inspect(*case).decision for case in json.loads(sys.argv[1])))",
        "js": 'import { Inspector } from "a2a-evidence";\nconst inspector = new Inspector({ lock: "a2a.lock" });\n'
        "console.log(...JSON.parse(process.argv[2]).map(([card, url]) => inspector.inspect(card, { url }).decision));",
    }
    assert run(language, program[language], json.dumps(cases)) == "pass fail fail fail fail"


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_registry_lists_only_a_card_that_its_publisher_signed(language, tmp_path, example, run):
    (tmp_path / "registry.toml").write_text(snippet("docs/registries.md", "In your own process", "toml"))
    (tmp_path / "keys").mkdir()
    (tmp_path / "keys/tides.json").write_bytes(example("jwks.json"))
    submit = {
        "python": f"import sys\nprint(check(sys.argv[1].encode(), {EXAMPLE_ORIGIN!r})[0])",
        "js": f"console.log(check(Buffer.from(process.argv[2]), {EXAMPLE_ORIGIN!r})[0]);",
    }
    program = snippet("docs/registries.md", "In your own process", language) + submit[language]
    cards = [example("card.json"), example("card.json").replace(b"Tide", b"Side"), example("unsigned-card.json")]
    assert [run(language, program, card, has_sdk=False) for card in cards] == ["201", "422", "422"]
