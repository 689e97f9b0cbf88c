"""Usage: in_process.py ORIGIN...   Times the Python package beside a2a-sdk, on the cards in the working folder."""

import asyncio
import json
import ssl
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import httpx
import jwt
from a2a.client.card_resolver import A2ACardResolver, parse_agent_card
from a2a.utils.signing import create_signature_verifier
from a2a_evidence import Inspector, Signer
from a2a_evidence.sdk import VerifyingResolver

Item = TypeVar("Item")


def microseconds(items: Sequence[Item], *works: Callable[[Item], object], batch: int) -> list[float]:
    """The median time for one item. The works take turns on each batch."""
    times: list[list[float]] = [[] for _ in works]
    for start in range(0, len(items), batch):
        for work, own in zip(works, times, strict=True):
            started = time.perf_counter()
            for item in items[start : start + batch]:
                work(item)
            own.append((time.perf_counter() - started) * 1e6 / batch)
    return [statistics.median(own) for own in times]


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def main(origins: list[str]) -> None:
    cards = [path.read_bytes() for path in Path("cards").iterdir()]
    keys = Path("jwks.json").read_text()
    key = jwt.PyJWK(json.loads(keys)["keys"][0])
    verify = create_signature_verifier(lambda _kid, _jku: key, ["ES256"])
    inspector = Inspector(policy="interop", jwks=keys, ca_cert="ca.pem", allow_private=True)
    signer, loop = Signer(Path("key.pem").read_text()), asyncio.new_event_loop()
    client = httpx.AsyncClient(verify=ssl.create_default_context(cafile="ca.pem"), headers={"connection": "close"})

    def ours(card: bytes) -> None:
        if not inspector.inspect(card).passed:
            raise RuntimeError("a card of the benchmark fails")

    def theirs(card: bytes) -> None:
        verify(parse_agent_card(json.loads(card)))

    def in_threads(work: Callable[[bytes], object]) -> Callable[[list[list[bytes]]], object]:
        return lambda halves: list(pool.map(lambda half: [work(card) for card in half], halves))

    def our_resolver(origin: str) -> Any:
        return loop.run_until_complete(VerifyingResolver(origin, inspector).get_agent_card())

    def their_resolver(origin: str) -> Any:
        return loop.run_until_complete(A2ACardResolver(client, origin).get_agent_card(signature_verifier=verify))

    pairs = [[cards[start : start + 250], cards[start + 250 : start + 500]] for start in range(0, len(cards), 500)]
    with ThreadPoolExecutor(2) as pool:
        threaded = microseconds(pairs, in_threads(ours), in_threads(theirs), batch=1)
    times = {
        "A card": microseconds(cards, ours, theirs, batch=250),
        "With the whole report as objects": microseconds(
            cards, lambda card: inspector.inspect(card).to_dict(), theirs, batch=250
        ),
        "A card of 512 KiB": microseconds([Path("large.json").read_bytes()] * 20, ours, theirs, batch=1),
        "Two threads, wall per card": [both / 500 for both in threaded],
        "The resolver, on a new HTTPS connection": microseconds(origins, our_resolver, their_resolver, batch=10),
        "Signing a card": microseconds(cards[:2000], signer.sign, batch=250),
    }
    memory = []
    for _ in range(10):
        for card in cards * (100_000 // len(cards)):
            ours(card)
        memory.append(resident_megabytes())
    print(json.dumps({"times": times, "memory": memory}))


if __name__ == "__main__":
    main(sys.argv[1:])
