"""The Python and Node packages, each beside its language's official SDK."""

import json
import sys

from fixtures import card, nginx, write_signed
from measure import REPOSITORY, output_of, row, table


def packages() -> None:
    write_signed("large.json", card(2000), indent=None)
    programs = {
        "Python": [sys.executable, "-B", str(REPOSITORY / "bench/in_process.py")],
        "Node": ["env", "NODE_EXTRA_CA_CERTS=ca.pem", "node", str(REPOSITORY / "bench/in_process.js")],
    }
    with nginx() as (origins, _):
        results = {name: json.loads(output_of([*program, *origins])) for name, program in programs.items()}

    table("µs", "Python", "`a2a-sdk`", "Times faster", "Node", "`@a2a-js/sdk`", "Times faster")
    for work in results["Python"]["times"]:
        cells = []
        for ours, *theirs in (result["times"][work] for result in results.values()):
            cells += [f"{ours:,.0f}", *([f"{theirs[0]:,.0f}", f"{theirs[0] / ours:.1f}"] if theirs else ["", ""])]
        row(work, *cells)

    table("Resident MB", "After 100,000 calls", "After 500,000", "After a million")
    for name, result in results.items():
        row(name, *(f"{result['memory'][index]:.0f}" for index in (0, 4, 9)))
