"""Python's values, as the native module takes them."""

import json
import os
from collections.abc import Iterable, Mapping

Text = str | bytes | bytearray | memoryview
Path = str | os.PathLike[str]


def card_bytes(card: Text) -> bytes:
    if isinstance(card, str):
        # A lone surrogate is a fault of the card, so it must reach the report.
        return card.encode(errors="surrogatepass")
    if isinstance(card, bytes | bytearray | memoryview):
        return bytes(card)
    raise TypeError(f"give the card as the bytes or text that arrived, not as {type(card).__name__}")


def contents(name: str, value: object) -> object:
    if isinstance(value, os.PathLike):
        raise TypeError(f"`{name}` is the text of a file, not its path")
    return value


def options_json(**options: object) -> str:
    return json.dumps(options, default=_plain, allow_nan=False)


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return {"bytes": list(bytes(value))}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"no option takes a value of type {type(value).__name__}")
