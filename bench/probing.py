"""`probe` beside the TCK, on one agent of the JavaScript SDK.

`A2A_TCK` names a checkout of a2aproject/a2a-tck, and `A2A_TCK_PYTHON` a Python that has its dependencies.
"""

import os
import subprocess
import time

from loopback import free_port
from measure import REPOSITORY, row, side_by_side, table, tool


def probing() -> None:
    port = free_port()
    origin = f"http://127.0.0.1:{port}"
    command = ["node", str(REPOSITORY / "interop/agents/javascript.js"), "full", str(port), str(free_port())]
    runs = {
        "`probe`": tool(f"probe {origin}"),
        "`probe --send --listen`": tool(f"probe {origin} --send --listen 127.0.0.1:0"),
    }
    if checkout := os.environ.get("A2A_TCK"):
        tck = [os.environ["A2A_TCK_PYTHON"], "run_tck.py", "--sut-host", origin, "--level", "must"]
        runs["The TCK's MUSTs"] = ["env", "--chdir", checkout, *tck]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as agent:
        time.sleep(2)
        try:
            timings = side_by_side(*runs.values(), runs=1, most_exit=1)
        finally:
            agent.kill()
    table("Three interfaces; each task takes 0.6 s", "Wall", "CPU")
    for name, timing in zip(runs, timings, strict=True):
        row(name, f"{timing.wall / 1000:.2f} s", f"{timing.cpu:,.0f} ms")
