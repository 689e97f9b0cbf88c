"""Times whole processes, in turns, so that a noisy machine treats them alike."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
TOOL = str(REPOSITORY / "target/bench/a2a-evidence")
GATE = "--require-signature --format json"

Command = Sequence[str]


@dataclass
class Timing:
    """Medians, in milliseconds."""

    cpu: float
    wall: float


def once(command: Command, most_exit: int) -> Timing:
    program = shutil.which(command[0]) or command[0]
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(program, list(command), os.environ, file_actions=quiet), 0)
    wall = time.perf_counter() - started
    if not 0 <= os.waitstatus_to_exitcode(status) <= most_exit:
        raise RuntimeError(f"unexpected exit status from {' '.join(command[:12])}")
    return Timing(cpu=(usage.ru_utime + usage.ru_stime) * 1000, wall=wall * 1000)


def side_by_side(*commands: Command, runs: int, most_exit: int = 0) -> list[Timing]:
    rounds = [[once(command, most_exit) for command in commands] for _ in range(runs + 1)][1:]
    return [
        Timing(cpu=statistics.median(run.cpu for run in column), wall=statistics.median(run.wall for run in column))
        for column in zip(*rounds, strict=True)
    ]


def peak_megabytes(command: Command) -> float:
    result = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
    )
    return int(result.stderr.split()[-1]) * 1024 / 1e6


def tool(line: str) -> list[str]:
    return [TOOL, *line.split()]


def output_of(command: Command) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def table(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
