"""Usage: sdk_verify.py JWKS CARD...   Prints whether the installed a2a-sdk accepts each card."""

import importlib
import importlib.metadata
import json
import sys
from pathlib import Path
from typing import Any

import jwt
from a2a.utils.signing import create_signature_verifier


def card_parser() -> Any:
    """What the SDK's own client does with a card's JSON."""
    if importlib.metadata.version("a2a-sdk").startswith("0."):
        parse = importlib.import_module("a2a.types").AgentCard.model_validate
    else:
        parse = importlib.import_module("a2a.client.card_resolver").parse_agent_card
    return parse


def main(keys_path: str, *card_paths: str) -> None:
    key = jwt.PyJWK(json.loads(Path(keys_path).read_bytes())["keys"][0])
    verify, parse = create_signature_verifier(lambda _kid, _jku: key, [key.algorithm_name]), card_parser()

    def accepts(path: str) -> bool:
        try:
            verify(parse(json.loads(Path(path).read_bytes())))
        except Exception:  # noqa: BLE001 - each SDK release refuses with its own exceptions
            return False
        return True

    print(json.dumps([accepts(path) for path in card_paths]))


if __name__ == "__main__":
    main(*sys.argv[1:])
