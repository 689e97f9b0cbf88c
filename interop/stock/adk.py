"""Usage: adk.py PORT [RECIPE]   An agent of Google's ADK, with the card that `to_a2a` makes, over HTTPS."""

import importlib
import sys

import uvicorn

# The ADK has an environment of its own, which the type checker does not see.
agents, a2a = (importlib.import_module(f"google.adk.{name}") for name in ("agents", "a2a.utils.agent_to_a2a"))


def roll_die(sides: int) -> int:
    """Rolls a die with that many sides."""
    return sides


port, *recipe = sys.argv[1:]
agent = agents.Agent(name="dice", model="gemini-2.5-flash", description="Rolls dice.", tools=[roll_die])
app = a2a.to_a2a(agent, host="127.0.0.1", port=int(port), protocol="https")
exec("".join(recipe))  # noqa: S102 - the lines of the manual
uvicorn.run(app, port=int(port), log_level="error", ssl_certfile="server.pem", ssl_keyfile="server.key")
