"""The benchmark. `bench/run` prepares and starts it."""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fixtures import FILES, card, nginx, write_distinct, write_signed
from goals import goals
from measure import GATE, REPOSITORY, output_of, peak_megabytes, row, side_by_side, table, tool
from memory import memory
from monitor import monitor
from packages import packages
from probing import probing
from replicas import replicas
from service import service
from throughput import throughput


def locked() -> None:
    """The shipped example rules, made to hold, and seven plain ones."""
    plain = [
        "card.capabilities.streaming",
        "size(card.skills) > 0",
        "card.name.matches('^[A-Z]')",
        "'text/plain' in card.defaultInputModes",
        "card.supportedInterfaces.all(i, i.url.startsWith('https://'))",
        "card.skills.all(s, size(s.tags) > 0 && s.description != '')",
        "!card.capabilities.extensions.exists(e, e.required)",
    ]
    examples = (REPOSITORY / "policy/examples/own-rules.toml").read_text()
    rules = examples.replace("'Example Corp'", "card.provider.organization") + "".join(
        f'[[custom]]\nid = "own-{number}"\nassert = "{text}"\nmessage = "No."\n' for number, text in enumerate(plain)
    )
    Path("own.toml").write_text(rules)

    def compare(work: str, line: str, lock: str, runs: int) -> None:
        output_of(tool(f"lock {line} --lock {lock}"))
        held = tool(f"scan {line} --format jsonl --lock {lock} --policy own.toml")
        free, ours = side_by_side(tool(f"scan {line} --format jsonl --policy interop"), held, runs=runs)
        row(
            work,
            f"{free.cpu:.0f} ms",
            f"{ours.cpu:.0f} ms",
            f"{ours.cpu / free.cpu - 1:.0%}",
            f"{peak_megabytes(held):.0f} MB",
        )

    table("CPU", "Alone", "With a lock and ten rules", "Added", "Peak memory")
    with nginx() as (origins, _):
        Path("fast.txt").write_text("\n".join(origins))
        compare("200 HTTPS origins", "--targets fast.txt --allow-private --ca-cert ca.pem", "origins.lock", 15)
    compare("10,000 signed files", "cards --jwks jwks.json", "files.lock", 7)


def peers() -> None:
    def compare(work: str, peer: str, ours: float, theirs: float, unit: str) -> None:
        row(work, peer, f"{theirs:,.0f} {unit}", f"{theirs / ours:.1f}")

    table("Work", "Peer", "Its time", "Times faster")
    cards = [f"cards/{number}.json" for number in range(FILES)]
    verifiers = {
        "`@a2a-js/sdk`, verification alone": ["node", str(REPOSITORY / "bench/sdk_verify.js"), "jwks.json"],
        "`a2a-sdk`, verification alone": [sys.executable, str(REPOSITORY / "bench/sdk_verify.py"), "jwks.json"],
    }
    for name, verifier in verifiers.items():
        if json.loads(output_of([*verifier, cards[0]])) != [True]:
            raise RuntimeError(f"{name} does not accept the benchmark's card")
        ours, theirs = side_by_side(tool(f"scan {cards[0]} --jwks jwks.json {GATE}"), [*verifier, cards[0]], runs=9)
        compare("One file, CPU", name, ours.cpu, theirs.cpu, "ms")
        ours, theirs = side_by_side(tool(f"scan cards --jwks jwks.json {GATE}"), [*verifier, *cards], runs=3)
        compare("10,000 files, wall per card", name, ours.wall * 1000 / FILES, theirs.wall * 1000 / FILES, "µs")
    with nginx() as (origins, _):
        lint = ["env", "SSL_CERT_FILE=ca.pem", str(Path(sys.executable).with_name("a2a-lint")), origins[0], "--json"]
        ours, theirs = side_by_side(tool(f"scan {origins[0]} --ca-cert ca.pem {GATE}"), lint, runs=9, most_exit=1)
        compare("One HTTPS URL, CPU", "a2a-lint, which checks no signature", ours.cpu, theirs.cpu, "ms")


def nested(count: int) -> dict[str, Any]:
    branch: Any = "leaf"
    for _ in range(58):
        branch = {"a": branch}
    return card(1) | {"capabilities": {"extensions": [{"uri": "urn:x", "params": {"trees": [branch] * count}}]}}


def shapes() -> None:
    """Each command on awkward cards, in ms of CPU. In brackets, the growth from a quarter of the size."""
    growing: dict[str, Callable[[int], dict[str, Any]]] = {
        "512 KiB": lambda quarters: card(500 * quarters),
        "64 deep": lambda quarters: nested(300 * quarters),
        "10,000 findings": lambda quarters: card(1) | {f"x-{number}": 1 for number in range(2500 * quarters)},
    }
    write_signed("tiny.json", card(1))
    signed = card()
    for number in range(31):
        output_of(tool(f"keygen --key {number}.pem --jwks jwks.json --append"))
    for number in range(23, 31):
        write_signed("eight.json", signed, f"--key {number}.pem")
        signed = json.loads(Path("eight.json").read_text())
    columns = [["eight.json"]]
    for index, make in enumerate(growing.values()):
        columns.append([f"{index}-{quarters}.json" for quarters in (4, 1)])
        for name, quarters in zip(columns[-1], (4, 1), strict=True):
            write_signed(name, make(quarters), indent=None)
    for name in (name for column in columns for name in column):
        output_of(
            tool(f"scan {name} --jwks jwks.json --bundle {name}.bundle --attest key.pem --attestation {name}.dsse")
        )

    formats = ["text", "json", "sarif", "junit", "markdown", "html"]
    commands = {f"`scan`, {name}": f"scan {{0}} --jwks jwks.json --format {name}" for name in formats} | {
        "`scan --bundle`": "scan {0} --jwks jwks.json --bundle out.bundle",
        "`scan --attest`": "scan {0} --jwks jwks.json --attest key.pem",
        "`replay`": "replay {0}.bundle",
        "`verify-attestation`": "verify-attestation {0}.dsse --key jwks.json",
        "`diff`, all changed": "diff tiny.json {0} --jwks jwks.json",
        "`diff`, none changed": "diff {0} {0} --jwks jwks.json",
        "`sign`": "sign {0} --key 30.pem",
    }
    table("CPU, ms", "8 signatures, 32 keys", *growing)
    for label, line in commands.items():
        timings = [
            side_by_side(*(tool(line.format(name)) for name in column), runs=7, most_exit=1) for column in columns
        ]
        row(
            label,
            *(
                f"{full.cpu:.1f}" + "".join(f" (×{full.cpu / part.cpu:.1f})" for part in rest)
                for full, *rest in timings
            ),
        )


def fixing() -> None:
    """`fix` beside one `scan` of the same card."""

    def untidy(skills: int) -> dict[str, Any]:
        faults: dict[str, Any] = {
            "input_modes": "text",
            "outputModes": ["json"],
            "examples": None,
            "security": [{"main": []}],
        }
        skill = {"name": "A", "description": "A.", "tags": ["a"]} | faults
        return card(1) | {"skills": [skill | {"id": str(number)} for number in range(skills)]}

    legacy = {name: value for name, value in card(2000).items() if name != "supportedInterfaces"}
    cases = {
        "A healthy card": (card(), ""),
        "5 findings, in three layers": (untidy(1), ""),
        "10,000 findings, in three layers": (untidy(2000), ""),
        "10,000 modes": (card(1) | {"defaultInputModes": ["text"] * 10_000}, ""),
        "512 KiB, healthy": (card(2000), ""),
        "512 KiB, `--to 1.0`": (legacy | {"url": "https://agent.example.com/a2a"}, "--to 1.0"),
    }
    table("Card", "`fix`, in scans' CPU")
    for name, (content, flags) in cases.items():
        Path("untidy.json").write_text(json.dumps(content))
        scan, fix = side_by_side(tool("scan untidy.json"), tool(f"fix untidy.json {flags}"), runs=15, most_exit=1)
        row(name, f"{fix.cpu / scan.cpu:.1f}")


def main() -> None:
    known = (goals, locked, peers, packages, probing, service, monitor, throughput, replicas, shapes, fixing, memory)
    sections = [section for section in known if section.__name__ in sys.argv[1:] or not sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        output_of(tool("keygen --key key.pem --jwks jwks.json"))
        if {goals, locked, peers, packages} & set(sections):
            write_distinct("cards", FILES)
            print(f"The card has {Path('cards/0.json').stat().st_size} bytes.")
        for section in sections:
            section()


if __name__ == "__main__":
    main()
