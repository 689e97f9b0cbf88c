"""A card that the Python SDK signs and serves itself, gated over loopback HTTPS."""

import json

import jwt
from a2a.server.routes import create_agent_card_routes
from a2a.types import AgentCard
from a2a.utils.signing import create_agent_card_signer
from conftest import REPOSITORY
from cryptography.hazmat.primitives.asymmetric import ec
from google.protobuf.json_format import Parse
from loopback import free_port, private_pem, serving, write_certificates
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route


def test_the_gate_passes_the_sdks_card_and_fails_it_after_one_edit(tool, tmp_path):
    port = free_port()
    origin = f"https://127.0.0.1:{port}"
    card = Parse((REPOSITORY / "testvectors/example/unsigned-card.json").read_text(), AgentCard())
    card.supported_interfaces[0].url = f"{origin}/a2a"
    card.description = "Marées et courants 🌊"
    key = ec.generate_private_key(ec.SECP256R1())
    header = {"alg": "ES256", "kid": "k1", "typ": "JOSE", "jku": f"{origin}/keys.json"}
    card = create_agent_card_signer(private_pem(key), header)(card)
    keys = {"keys": [jwt.algorithms.ECAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "k1"}]}
    app = Starlette(routes=[*create_agent_card_routes(card), Route("/keys.json", lambda _: JSONResponse(keys))])

    def gate():
        result = tool("scan", origin, "--require-signature", "--ca-cert", "ca.pem", "--format", "json")
        return result.returncode, json.loads(result.stdout)["signature"]["verdict"]

    write_certificates(tmp_path, ["127.0.0.1"])
    with serving(app, port, tmp_path):
        assert gate() == (0, "verified")
        card.skills[0].description = "Edited after signing."
        assert gate() == (1, "does_not_verify")
