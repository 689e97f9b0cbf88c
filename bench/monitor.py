"""The monitor with many agents: its timing, its page and its storage."""

import asyncio
import contextlib
import itertools
import json
import re
import statistics
import time
import urllib.request
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from fixtures import card, write_signed
from loopback import free_port
from measure import row, table
from service import TOKEN, megabytes, serving

Arrivals = dict[int, list[float]]


@contextlib.asynccontextmanager
async def agents(
    count: int, interval: int, body_of: Callable[[int, int], bytes | None], setting: str = "jwks = 'jwks.json'"
) -> AsyncIterator[Arrivals]:
    """Lists agents in agents.toml, and serves them. `body_of` gets an agent's number and its checks so far; None hangs."""
    arrivals: Arrivals = defaultdict(list)

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            number = int(re.findall(rb"\d+", await reader.readuntil(b"\r\n\r\n"))[0])
            arrivals[number].append(time.time())
            if (body := body_of(number, len(arrivals[number]))) is not None:
                writer.write(b"HTTP/1.1 %d -\r\nContent-Type: application/json\r\n" % (200 if body else 503))
                writer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            await reader.read(1)
        writer.close()

    port = free_port()
    entry = "[[agent]]\nurl = 'http://127.0.0.1:{}/{}.json'\nintervalSeconds = {}\n{}\n"
    Path("agents.toml").write_text("".join(entry.format(port, number, interval, setting) for number in range(count)))
    async with await asyncio.start_server(answer, "127.0.0.1", port, backlog=1024):
        yield arrivals


def fetch(url: str) -> str:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        with urllib.request.urlopen(
            urllib.request.Request(url, headers={"authorization": f"Bearer {TOKEN}"})
        ) as answer:
            size = len(answer.read())
        times.append(time.perf_counter() - started)
    return f"{statistics.median(times) * 1000:.0f} ms, {size / 1000:,.0f} KB"


async def timing(signed: bytes) -> None:
    """A tenth of the agents hang, and another tenth serve nonsense."""
    count, interval, odd = 10_000, 30, {0: None, 1: b"{\xff" * 50_000}
    async with agents(count, interval, lambda number, _: odd.get(number % 10, signed)) as arrivals:
        with serving("--agents agents.toml") as (origin, process):
            await asyncio.sleep(2 * interval)
            paths = ["/view/agents", "/view/agents?search=777", "/api/monitor/agents"]
            fetched = [await asyncio.to_thread(fetch, origin + path) for path in paths]
            await asyncio.sleep(interval)
            memory = megabytes(process)
    errors = sorted(abs(b - a - interval) for times in arrivals.values() for a, b in itertools.pairwise(times))
    row(
        f"{count:,} agents at {interval} s",
        f"{len(errors):,} intervals, the worst off by {errors[-1] * 1000:.0f} ms; {memory} MB",
    )
    for name, result in zip(["Their page", "A search on it", "All of them from the API"], fetched, strict=True):
        row(name, result)


async def storage(versions: list[bytes], broken: bytes) -> None:
    """Each agent has three outages and three changes, and a tenth of them fail throughout."""
    count, checks = 300, 240

    def body_of(number: int, seen: int) -> bytes:
        return b"" if seen % 70 == 0 else broken if number % 10 == 0 else versions[min(seen // 60, 3)]

    async with agents(count, 1, body_of):
        with serving("--agents agents.toml --min-interval 1") as (origin, _):
            await asyncio.sleep(checks)
    size = Path(f"data-{origin.rsplit(':')[-1]}/a2a-evidence.db").stat().st_size
    row("Storage for an agent", f"{size / count / 1000:.0f} KB")


def monitor() -> None:
    versions = []
    for number in range(4):
        write_signed("watched.json", card() | {"description": f"Tides, edition {number}."})
        versions.append(Path("watched.json").read_bytes())
    table("Monitor", "Result")
    asyncio.run(timing(versions[0]))
    asyncio.run(storage(versions, json.dumps(json.loads(versions[0]) | {"name": "Edited"}).encode()))
