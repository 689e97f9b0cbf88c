"""Usage: adk.py MODE PORT GRPC_PORT   An agent of Google's ADK that needs no model.

Modes: `plain` is open; `full` requires a token on each skill, which is where the ADK declares it.
"""

import asyncio
import importlib
import sys
from collections.abc import AsyncIterator
from typing import Any

import uvicorn
from a2a.types import HTTPAuthSecurityScheme, SecurityScheme
from shared import WORK_SECONDS, TokenGate

# The ADK has an environment of its own, which the type checker does not see.
NAMES = ("adk.agents", "adk.events", "adk.a2a.utils.agent_to_a2a", "genai.types")
agents, events, a2a, types = (importlib.import_module(f"google.{name}") for name in NAMES)


async def answer(_agent: Any, context: Any) -> AsyncIterator[Any]:
    await asyncio.sleep(WORK_SECONDS)
    content = types.Content(role="model", parts=[types.Part(text="High water is at noon.")])
    yield events.Event(author="clerk", invocation_id=context.invocation_id, content=content)


is_full, port = sys.argv[1] == "full", int(sys.argv[2])
clerk = type("Clerk", (agents.BaseAgent,), {"_run_async_impl": answer, "__module__": __name__})
security = {
    "security_schemes": {"main": SecurityScheme(http_auth_security_scheme=HTTPAuthSecurityScheme(scheme="bearer"))},
    "default_skill_security": [{"main": []}],
}
agent = clerk(name="clerk", description="Tells the tides.")
app = a2a.to_a2a(agent, host="127.0.0.1", port=port, **(security if is_full else {}))
uvicorn.run(TokenGate(app) if is_full else app, port=port, log_level="error")
