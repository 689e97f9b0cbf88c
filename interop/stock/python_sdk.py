"""Usage: python_sdk.py PORT [RECIPE]   The Python SDK's card route, with a card like its samples', over HTTPS."""

import sys

import uvicorn
from a2a.server.routes import create_agent_card_routes
from a2a.types import AgentCard
from google.protobuf.json_format import ParseDict
from starlette.applications import Starlette

port, *recipe = sys.argv[1:]
url = f"https://127.0.0.1:{port}/"
card = {
    "name": "Greeter",
    "description": "Says hello.",
    "version": "1.0.0",
    "supportedInterfaces": [
        {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": one} for one in ("1.0", "0.3")
    ],
    "capabilities": {},
    "securitySchemes": {"bearer": {"httpAuthSecurityScheme": {"scheme": "bearer"}}},
    "securityRequirements": [{"schemes": {"bearer": {}}}],
    "defaultInputModes": ["text"],
    "defaultOutputModes": ["text"],
    "skills": [{"id": "greet", "name": "Greet", "description": "Says hello.", "tags": ["greeting"]}],
}
app = Starlette(routes=create_agent_card_routes(ParseDict(card, AgentCard())))
exec("".join(recipe))  # noqa: S102 - the lines of the manual
uvicorn.run(app, port=int(port), log_level="error", ssl_certfile="server.pem", ssl_keyfile="server.key")
