"""What the Python agents of both SDK generations have in common."""

import json
from pathlib import Path
from typing import Any

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

AUTHORIZATION = "Bearer interop-token"
WORK_SECONDS = 0.6


def example_card(is_full: bool) -> dict[str, Any]:
    card: dict[str, Any] = json.loads(
        (Path(__file__).parents[2] / "testvectors/example/unsigned-card.json").read_text()
    )
    card["capabilities"] = dict.fromkeys(["streaming", "pushNotifications", "extendedAgentCard"], is_full)
    return {name: value for name, value in card.items() if is_full or not name.startswith("security")}


class TokenGate:
    """Lets only the card through without the token."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_open = scope["type"] != "http" or scope["path"].startswith("/.well-known/")
        is_admitted = is_open or (b"authorization", AUTHORIZATION.encode()) in scope["headers"]
        await (self.app if is_admitted else Response(status_code=401))(scope, receive, send)
