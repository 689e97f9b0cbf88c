"""Usage: sdk_client.py JWKS CARD...   Prints what the installed a2a-sdk makes of each card, and of its signature."""

import importlib
import importlib.metadata
import json
import logging
import sys
from pathlib import Path
from typing import Any

import jwt
from a2a.utils.signing import create_signature_verifier

IS_LEGACY = importlib.metadata.version("a2a-sdk").startswith("0.")
ALGORITHMS = [f"{family}{bits}" for family in ("ES", "RS", "PS") for bits in (256, 384, 512)] + ["EdDSA"]


def parse(card: Any) -> Any:
    """What the SDK's own resolver does with a card's JSON."""
    if IS_LEGACY:
        return importlib.import_module("a2a.types").AgentCard.model_validate(card)
    return importlib.import_module("a2a.client.card_resolver").parse_agent_card(card)


def as_json(card: Any) -> Any:
    if IS_LEGACY:
        return card.model_dump(mode="json", exclude_none=True)
    return importlib.import_module("google.protobuf.json_format").MessageToDict(card)


def main(keys_path: str, *card_paths: str) -> None:
    keys = {key["kid"]: key for key in json.loads(Path(keys_path).read_bytes())["keys"]}

    def find_key(kid: str | None, _jku: str | None) -> jwt.PyJWK:
        if kid not in keys:
            raise jwt.InvalidKeyError
        return jwt.PyJWK(keys[kid])

    verify = create_signature_verifier(find_key, ALGORITHMS)

    def take(path: str) -> dict[str, Any]:
        result: dict[str, Any] = {"card": None, "accepted": False}
        try:
            card = parse(json.loads(Path(path).read_bytes()))
            result["card"] = as_json(card)
            verify(card)
        except Exception:  # noqa: BLE001 - each SDK release refuses with its own exceptions
            return result
        return result | {"accepted": True}

    logging.disable()
    print(json.dumps([take(path) for path in card_paths]))


if __name__ == "__main__":
    main(*sys.argv[1:])
