"""A card resolver and a signer for the official SDK, `a2a-sdk` 1.0 or later."""

import json
import warnings
from collections.abc import Callable
from typing import Any

from . import Inspector, Rejected, Signer

try:
    from a2a.client.card_resolver import A2ACardResolver, parse_agent_card
    from a2a.client.errors import AgentCardResolutionError
    from a2a.types import AgentCard
    from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH
    from google.protobuf.json_format import ParseError
except ImportError as error:
    raise ImportError("a2a_evidence.sdk needs the official SDK: pip install 'a2a-sdk>=1'") from error

__all__ = ["VerifyingResolver", "sign_card"]


class _RejectedInSdk(Rejected, AgentCardResolutionError):
    """Code that handles the SDK's own error handles this one too."""


class VerifyingResolver(A2ACardResolver):
    """Stands where `A2ACardResolver` does, and returns only a card that passed.

    Args:
        base_url: The agent's URL.
        inspector: It fetches the card and decides. Unless it says otherwise, a signature is required.
        agent_card_path: The card's path below `base_url`. By default the usual places are searched.
    """

    def __init__(
        self, base_url: str, inspector: Inspector | None = None, agent_card_path: str = AGENT_CARD_WELL_KNOWN_PATH
    ) -> None:
        if not isinstance(base_url, str) or not isinstance(inspector, Inspector | None):
            raise TypeError("give the agent's URL, and then an Inspector, which does the fetching itself")
        self.base_url = base_url.rstrip("/")
        self.agent_card_path = agent_card_path.lstrip("/")
        self.inspector = inspector or Inspector()

    async def get_agent_card(
        self,
        relative_card_path: str | None = None,
        http_kwargs: dict[str, Any] | None = None,
        signature_verifier: Callable[[AgentCard], None] | None = None,
    ) -> AgentCard:
        """Fetches and judges the card, and parses the very text that passed.

        Raises:
            Rejected: The inspection failed, or was incomplete.
            AgentCardResolutionError: The card passed, but the SDK cannot read it.
        """
        if http_kwargs:
            raise TypeError("http_kwargs are not used; give the Inspector its credentials and timeout")
        path = (relative_card_path or self.agent_card_path).lstrip("/")
        is_usual = path in ("", AGENT_CARD_WELL_KNOWN_PATH.lstrip("/"))
        url = self.base_url if is_usual else f"{self.base_url}/{path}"
        report = await self.inspector._scan_async(url, for_resolver=True)
        if (text := report.card_text) is None:
            raise _RejectedInSdk(report)
        try:
            card = parse_agent_card(json.loads(text))
        except ParseError as error:
            raise AgentCardResolutionError(f"The card passed, but the SDK cannot read it: {error!r}") from error
        if signature_verifier:
            signature_verifier(card)
        return card


def sign_card(card: AgentCard, signer: Signer) -> AgentCard:
    """A copy of `card`, with a signature over all that `create_agent_card_routes` will serve for it.

    That includes the 0.3 fields which the server adds. Each of the signer's warnings is issued as a `UserWarning`.
    """
    # A client need not have the server's dependencies.
    from a2a.server.request_handlers.response_helpers import agent_card_to_dict

    signed = signer.sign(agent_card_to_dict(card))
    for warning in signed.warnings:
        warnings.warn(warning, stacklevel=2)
    copy = AgentCard()
    copy.CopyFrom(card)
    del copy.signatures[:]
    copy.MergeFrom(parse_agent_card({"signatures": json.loads(signed.text)["signatures"]}))
    return copy
