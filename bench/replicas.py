"""Three replicas with 10,000 agents, through a kill, a pause and a crash of PostgreSQL. It fails if a promise is broken."""

import asyncio
import contextlib
import itertools
import json
import os
import re
import signal
import subprocess
import time
import urllib.request
from collections import Counter, defaultdict
from pathlib import Path

from fixtures import card
from loopback import free_port
from measure import output_of, row, table, tool
from monitor import Arrivals, agents
from service import TOKEN, database_in

AGENTS, INTERVAL = 10_000, 30
# Each such agent has a new description at every request, and so an event at every check.
RESTLESS = 20
# What a replica was doing must be taken over within this time.
TAKEOVER = 30


class Replica:
    def __init__(self, database: str) -> None:
        self.port, self.database = free_port(), database
        self.log = Path(f"replica-{self.port}.log")
        self.start()

    def start(self) -> None:
        command = tool(f"serve --listen 127.0.0.1:{self.port} --agents agents.toml --database {self.database}")
        with self.log.open("a") as log:
            environment = os.environ | {"A2A_EVIDENCE_TOKEN": TOKEN}
            self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log, env=environment)

    def ask(self, path: str, body: object = None) -> str:
        """Empty unless the answer is a success."""
        data = None if body is None else json.dumps(body).encode()
        headers = {"authorization": f"Bearer {TOKEN}"}
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", data, headers)
        with contextlib.suppress(OSError), urllib.request.urlopen(request, timeout=1) as answer:
            return str(answer.read().decode())
        return ""

    def last_delivery(self) -> str:
        return max((line for line in self.log.read_text().splitlines() if '"delivery"' in line), default="")


def query(database: str, sql: str) -> list[list[str]]:
    lines = output_of(["psql", "--no-psqlrc", "--tuples-only", "--no-align", "--command", sql, database]).splitlines()
    return [line.split("|") for line in lines]


async def publish(replicas: list[Replica], links: list[str]) -> None:
    for replica in itertools.cycle(replicas):
        answer = await asyncio.to_thread(replica.ask, "/api/scan", {"card": json.dumps(card()), "publish": True})
        links += re.findall(r'"permalink": ?"([^"]+)"', answer)
        await asyncio.sleep(0.05)


async def cause_faults(replicas: list[Replica]) -> dict[str, float]:
    """Each of the first two strikes the replica that is delivering. Returns when each began."""
    began = {}
    await asyncio.sleep(2 * INTERVAL)
    began["kill -9"], victim = time.time(), max(replicas, key=Replica.last_delivery)
    victim.process.kill()
    await asyncio.sleep(TAKEOVER + 5)
    victim.start()
    await asyncio.sleep(20)
    began["a pause of 25 s"], victim = time.time(), max(replicas, key=Replica.last_delivery)
    victim.process.send_signal(signal.SIGSTOP)
    await asyncio.sleep(25)
    victim.process.send_signal(signal.SIGCONT)
    await asyncio.sleep(25)
    began["PostgreSQL's crash, and 5 s without it"] = time.time()
    control = Path(os.environ["A2A_EVIDENCE_TEST_CLUSTER"], "pg_ctl")
    await asyncio.to_thread(subprocess.check_call, [control, "stop", "--mode", "immediate"])
    await asyncio.sleep(5)
    assert not any(replica.ask("/readyz") for replica in replicas), "a replica is ready without its database"
    await asyncio.to_thread(subprocess.check_call, [control, "start"])
    await asyncio.sleep(2 * INTERVAL)
    return began


def judge_timing(database: str, arrivals: Arrivals, span: tuple[float, float], faults: dict[str, float]) -> None:
    """The schedule says when each check was due, and the agents' server when it came."""
    delays: dict[str | None, list[float]] = defaultdict(list)
    repeated = 0
    sql = r"SELECT substring(url FROM '(\d+)\.json'), due FROM schedule JOIN agents ON id = agent"
    for number, due in query(database, sql):
        first = span[0] + (int(due) / 1000 - span[0]) % INTERVAL
        for slot in itertools.takewhile(lambda slot: slot < span[1] - 2, itertools.count(first, INTERVAL)):
            later = [arrival - slot for arrival in arrivals[int(number)] if arrival > slot - 0.05]
            fault = next((name for name, began in faults.items() if began - 1 <= slot < began + TAKEOVER), None)
            delays[fault].append(min(later, default=float("inf")))
            repeated += fault is None and sum(delay < INTERVAL - 0.05 for delay in later) > 1
    calm = sorted(delays[None])
    on_time = sum(delay <= 1 for delay in calm) / len(calm)
    row(
        "Checks outside the faults",
        f"{len(calm):,}; {on_time:.2%} within a second, 99% within {calm[len(calm) * 99 // 100] * 1000:.0f} ms; "
        f"{repeated} made twice",
    )
    for name in faults:
        row(f"The latest check after {name}", f"{max(delays[name]):.1f} s late")
    assert on_time >= 0.99 and not repeated and max(map(max, delays.values())) <= TAKEOVER


def judge_events(database: str, replicas: list[Replica], received: list[int]) -> None:
    sql = "SELECT id, agent, delivery, event::json #>> '{diff,0,before}', event::json #>> '{diff,0,after}'"
    stored = query(database, f"{sql} FROM events ORDER BY id")
    changes = defaultdict(list)
    for _, agent, _, before, after in stored:
        changes[agent].append((before, after))
    # An event that was lost or stored twice breaks the chain of an agent's descriptions.
    broken = sum(earlier[1] != later[0] for own in changes.values() for earlier, later in itertools.pairwise(own))
    logged = sum(replica.log.read_text().count('"kind":"event"') for replica in replicas)
    delivered = [int(event[0]) for event in stored if event[2] == "delivered"]
    in_order = list(dict.fromkeys(received))[: len(delivered)] == delivered
    lost = len(set(received) - {int(event[0]) for event in stored}) + max(logged - len(stored), 0)
    again = sum(count > 1 for count in Counter(received).values())
    row("Events", f"{len(stored):,}; {lost} lost, {broken} missing from a chain or stored twice")
    row(
        "Deliveries when the trial stopped",
        f"{len(delivered):,}, {'in' if in_order else 'OUT OF'} order; {again} repeated",
    )
    assert not lost and not broken and in_order and len(stored) - len(delivered) < 50


async def trial() -> None:
    received: list[int] = []
    links: list[str] = []

    async def receive(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError, asyncio.IncompleteReadError):
            length = re.findall(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[0]
            message = json.loads(await reader.readexactly(int(length)))
            received.extend([message["id"]] * (message["id"] > 0))
            writer.write(b"HTTP/1.1 204 -\r\n\r\n")
        writer.close()

    usual, hook, database = card(), free_port(), database_in("replicas")

    def body_of(number: int, seen: int) -> bytes:
        return json.dumps(usual | {"description": f"Edition {0 if number % RESTLESS else seen}."}).encode()

    async with (
        await asyncio.start_server(receive, "127.0.0.1", hook),
        agents(AGENTS, INTERVAL, body_of, f"webhook = 'http://127.0.0.1:{hook}/'") as arrivals,
    ):
        replicas = [Replica(database) for _ in range(3)]
        try:
            while not all(replica.ask("/readyz") for replica in replicas):
                assert all(replica.process.poll() is None for replica in replicas), "a replica did not start"
                await asyncio.sleep(0.2)
            await asyncio.sleep(INTERVAL)
            started, publishing = time.time(), asyncio.create_task(publish(replicas, links))
            faults, ended = await cause_faults(replicas), time.time()
            publishing.cancel()
            lost = await asyncio.to_thread(lambda: sum(not replicas[0].ask(link) for link in links))
        finally:
            for replica in replicas:
                replica.process.terminate()
                await asyncio.to_thread(replica.process.wait)
    row("Published reports", f"{len(links):,} acknowledged, {lost} lost")
    judge_events(database, replicas, received)
    judge_timing(database, arrivals, (started, ended), faults)
    assert links and not lost


def replicas() -> None:
    table(f"Three replicas, {AGENTS:,} agents at {INTERVAL} s", "Result")
    asyncio.run(trial())
