"""Asks the real SDKs what they make of cards."""

import json
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
CLIENTS: dict[str, list[str | Path]] = {
    "python-1": [sys.executable, HERE / "sdk_client.py"],
    "python-0.3": [HERE.parent / "target/venv-0.3/bin/python", HERE / "sdk_client.py"],
    "js-1": ["node", HERE / "sdk_client.js"],
}


def ask(client: str, keys: Path, cards: Iterable[Path]) -> list[dict[str, Any]]:
    """For each card, `card` as the SDK has read it, or None, and whether its signature is `accepted`."""
    answers: list[dict[str, Any]] = json.loads(subprocess.check_output([*CLIENTS[client], keys, *cards]))
    return answers
