"""The goals: ratios to common programs."""

import statistics
from pathlib import Path

from fixtures import CARD_PATH, FILES, KEYS_PATH, card, nginx, write_signed
from measure import GATE, once, output_of, peak_megabytes, row, side_by_side, table, tool

LISTED = f"--allow-private --ca-cert ca.pem {GATE}"


def compare(work: str, ours: float, reference: str, theirs: float, unit: str, goal: float | None) -> None:
    row(work, f"{ours:.4g} {unit}", f"{reference}: {theirs:.4g} {unit}", f"{ours / theirs:.3g}", str(goal or ""))


def scan_of(origins: list[str]) -> list[str]:
    if len(origins) == 1:
        return tool(f"scan {origins[0]} --ca-cert ca.pem {GATE}")
    Path("origins.txt").write_text("\n".join(origins))
    return tool(f"scan --targets origins.txt {LISTED}")


def against_curl(work: str, origins: list[str], goal: float | None) -> None:
    urls = [origin + path for origin in origins for path in (CARD_PATH, KEYS_PATH)]
    curl = ["curl", "--silent", "--fail", "--cacert", "ca.pem", *urls]
    ours, theirs = side_by_side(scan_of(origins), curl, runs=400 if len(origins) == 1 else 15)
    compare(work, ours.cpu, "curl", theirs.cpu, "ms", goal)


def openssl_microseconds() -> float:
    """One ECDSA P-256 verification, with both cores at work."""
    last_line = output_of(["openssl", "speed", "-seconds", "1", "-multi", "2", "ecdsap256"]).strip().splitlines()[-1]
    return 1e6 / float(last_line.split()[-1])


def many_files() -> None:
    scan = tool(f"scan cards --jwks jwks.json {GATE}")
    turns = [(once(scan, 0).wall * 1000 / FILES, openssl_microseconds()) for _ in range(15)]
    ours, theirs = (statistics.median(column) for column in zip(*turns, strict=True))
    compare("10,000 signed files, wall per card", ours, "`openssl speed -multi 2`", theirs, "µs", 1.8)


def large_card() -> None:
    large = card(2400)
    for skill in large["skills"]:
        skill["description"] = "Gives the times and heights of high and low water at a port."
    write_signed("large.json", large, indent=None)
    scan, diff, jq = side_by_side(
        tool(f"scan large.json --jwks jwks.json {GATE}"),
        tool("diff large.json large.json --jwks jwks.json"),
        ["jq", "-Sc", ".", "large.json"],
        runs=40,
    )
    compare("A signed card of 512 KiB, CPU", scan.cpu, "`jq -Sc .`", jq.cpu, "ms", 0.2)
    compare("`diff` of that card with itself, CPU", diff.cpu, "the same", jq.cpu, "ms", 0.4)


def goals() -> None:
    table("Work", "a2a-evidence", "Reference", "Ratio", "Goal")
    one_file = tool(f"scan cards/0.json --jwks jwks.json {GATE}")
    ours, true = side_by_side(one_file, ["true"], runs=400)
    compare("One file, CPU", ours.cpu, "`true`", true.cpu, "ms", 2.3)

    with nginx() as (origins, slow_origins):
        against_curl("One HTTPS URL with its key set, CPU", origins[:1], 0.25)
        against_curl("200 HTTPS origins, CPU", origins, 0.15)
        ours, one = side_by_side(scan_of(slow_origins), scan_of(slow_origins[:1]), runs=5)
        compare("200 origins that answer after 200 ms, wall", ours.wall, "one of them", one.wall, "ms", 3)
        one_url = peak_megabytes(scan_of(origins[:1]))
    with nginx(has_chains=True) as (origins, _):
        against_curl("200 origins with chains of their own, CPU", origins, None)
    many_files()
    large_card()

    table("Peak memory", "a2a-evidence", "Goal")
    row("One file", f"{peak_megabytes(one_file):.1f} MB", "15 MB")
    row("One HTTPS URL", f"{one_url:.1f} MB", "15 MB")
    for name in ("jsonl", "json"):
        many = tool(f"scan {' '.join(['cards'] * 10)} --jwks jwks.json --format {name}")
        row(f"100,000 files, `{name}`", f"{peak_megabytes(many):.0f} MB", "100 MB")
