"""The service under load, from wrk."""

import contextlib
import json
import os
import re
import subprocess
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from fixtures import card, write_signed
from loopback import free_port
from measure import output_of, row, table, tool

TOKEN = "bench"


@contextlib.contextmanager
def serving(flags: str) -> Iterator[tuple[str, int]]:
    """Yields the origin and the process ID."""
    port = free_port()
    command = tool(f"serve --listen 127.0.0.1:{port} --data data-{port} {flags}")
    os.environ["A2A_EVIDENCE_TOKEN"] = TOKEN
    with Path("log").open("w") as log, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process:
        assert process.stdout and process.stdout.readline()
        try:
            yield f"http://127.0.0.1:{port}", process.pid
        finally:
            process.terminate()


def database_in(schema: str) -> str:
    """A new schema on the server of `tests/with-postgres`."""
    server = os.environ["A2A_EVIDENCE_TEST_DATABASE"]
    output_of(["psql", "--no-psqlrc", "--command", f"CREATE SCHEMA {schema}", server])
    return f"{server}?options=-csearch_path%3D{schema}"


def megabytes(process: int) -> str:
    resident = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]
    return f"{int(resident) * 1024 / 1e6:.0f}"


def load(origin: str, path: str, connections: int, seconds: int) -> str:
    """Returns the rate and the latency."""
    wrk = f"wrk --threads 1 --connections {connections} --duration {seconds} --latency --script post.lua"
    output = output_of([*wrk.split(), origin + path])
    rate, latency = re.findall(r"Requests/sec:\s*(\S+)", output)[0], re.findall(r"\s99%\s*(\S+)", output)[0]
    return f"{float(rate):,.0f} a second, 99% within {latency}" + (", socket errors" if "Socket" in output else "")


def statuses(origin: str) -> str:
    with urllib.request.urlopen(f"{origin}/metrics") as response:
        counts = re.findall(r'requests_total{route="/api/scan",status="(\d+)"} (\d+)', response.read().decode())
    return ", ".join(f"{int(count):,} × {status}" for status, count in counts)


def paste(skills: int) -> None:
    write_signed("pasted.json", card(skills), indent=2 if skills < 100 else None)
    body = {"card": Path("pasted.json").read_text(), "jwks": Path("jwks.json").read_text(), "requireSignature": True}
    Path("post.lua").write_text(f"wrk.method = 'POST'\nwrk.body = [==[{json.dumps(body)}]==]\n")


def service() -> None:
    table("Service", "Result")
    with serving("--max-concurrent 99 --per-minute 99999999 --per-client 99999999") as (origin, _):
        paste(5)
        row("Pasted signed card, limits raised", f"{load(origin, '/api/scan', 16, 20)}; {statuses(origin)}")
        row("The same, for the scanner page", load(origin, "/view/scan", 16, 5))
        paste(1900)
        row("A card of 400 KB, 2 connections", load(origin, "/api/scan", 2, 5))
    paste(5)
    with serving("") as (origin, process):
        memory = [megabytes(process) for _ in range(4) if load(origin, "/api/scan", 40, 5)]
        row("40 connections at full speed, default limits", f"{statuses(origin)}; every 5 s: {', '.join(memory)} MB")
