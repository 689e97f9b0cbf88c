"""Signing, for publishers."""

import json
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from . import _native
from ._values import Text, card_bytes, contents, options_json


class SignedCard(NamedTuple):
    """A card with its new signature."""

    text: str
    """The JSON to serve. Only `signatures` was rewritten."""
    warnings: list[str]
    """Which official SDK will refuse it, and whether it fails the default policy."""


class Signer:
    """Signs cards with one key.

    Args:
        key: A P-256, P-384, Ed25519 or RSA private key, as the text of PEM or a JWK.
        passphrase: For encrypted PEM.
        kid: The key's ID. The default is its own, or its thumbprint.
        jku: Where you publish `jwks`, if not at `/.well-known/jwks.json`. It must be on the card's origin.
    """

    __slots__ = ("_native",)

    def __init__(
        self, key: Text, *, passphrase: str | None = None, kid: str | None = None, jku: str | None = None
    ) -> None:
        self._native = _native.Signer(options_json(key=contents("key", key), passphrase=passphrase, kid=kid, jku=jku))

    @property
    def kid(self) -> str:
        """The key's ID."""
        return self._native.kid()

    @property
    def jwks(self) -> str:
        """The text of the public key set."""
        return self._native.jwks()

    def sign(self, card: Text | Mapping[str, Any]) -> SignedCard:
        """Signs a card in its JSON form, and verifies the result. Raises `ValueError` if it cannot be signed."""
        text = json.dumps(dict(card), ensure_ascii=False) if isinstance(card, Mapping) else card
        return SignedCard(*self._native.sign(card_bytes(text)))


def generate_key(algorithm: Literal["ES256", "EdDSA"] = "ES256") -> str:
    """A new private key, as PEM text. Keep it secret."""
    return _native.generate_key(algorithm)
