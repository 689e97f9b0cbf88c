"""How many checks one replica can make, on each database."""

import os
import re
import time
import urllib.request
from pathlib import Path

from fixtures import nginx
from measure import row, table
from service import database_in, serving

AGENTS, SECONDS = 10_000, 20


def progress(origin: str, process: int) -> tuple[float, float]:
    """Its checks so far, and its seconds of CPU."""
    with urllib.request.urlopen(f"{origin}/metrics") as response:
        checks = re.findall(r'monitor_checks_total{result="up"} (\d+)', response.read().decode())[0]
    ticks = Path(f"/proc/{process}/stat").read_text().split()[13:15]
    return int(checks), sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def throughput() -> None:
    """Every agent is due every second, which is more than a replica can do."""
    table("One replica", "Checks a second", "Its CPU for each")
    with nginx() as (origins, _):
        entry = "[[agent]]\nurl = '{}'\nname = 'Agent {}'\nintervalSeconds = 1\n"
        listed = (entry.format(origins[number % len(origins)], number) for number in range(AGENTS))
        Path("agents.toml").write_text("".join(listed))
        for name, flags in {"SQLite": "", "PostgreSQL": f"--database {database_in('throughput')}"}.items():
            with serving(f"--agents agents.toml --min-interval 1 --ca-cert ca.pem {flags}") as (origin, process):
                time.sleep(SECONDS)
                before = progress(origin, process)
                time.sleep(SECONDS)
                checks, cpu = (now - then for now, then in zip(progress(origin, process), before, strict=True))
            row(name, f"{checks / SECONDS:,.0f}", f"{cpu / checks * 1000:.2f} ms")
