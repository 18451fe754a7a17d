"""What an area's rows.py is written with. It sets TABLES to a list of Table, and may set SETUP.

SETUP is a context manager that takes the Settings, and is entered around all of the area's runs. It can start a server
and yield environment variables for the area's programs, or raise Unavailable.
"""
import statistics
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

PEERS: dict[str, str] = {"go": "Go", "boost": "Boost", "swift": "Swift Concurrency", "kotlin": "Kotlin"}


class Unavailable(Exception):
    """This machine lacks what an area needs. The area is skipped, with the reason."""


class Settings(NamedTuple):
    products: Path  # the folder of CoKit's programs
    peers: Path  # the folder of the peers' programs
    is_smoke: bool
    environment: Mapping[str, str] = {}


class Trial(NamedTuple):
    """One command, `PROGRAM WORKLOAD THREADS`, which yields one figure each time it is run."""

    program: str  # AREA-bench, AREA-go, or a program that Peers/build.sh makes
    workload: str
    threads: int = 2
    divisor: int = 1  # shrinks the work of one of CoKit's programs
    option: str = ""  # a peer's last argument
    busy_processes: int = 0  # each keeps a core busy meanwhile
    runner: "Callable[[Trial, Settings], float] | None" = None  # for a figure that the program does not print itself

    def peer(self) -> str | None:
        """The key in PEERS of the peer that this needs, or None for one of CoKit's programs."""
        words: list[str] = self.program.split("-")
        return next((peer for peer in PEERS if peer in (words[0], words[-1])), None)

    def executable(self, settings: Settings) -> str:
        return str((settings.peers if self.peer() else settings.products) / self.program)


class Row(NamedTuple):
    name: str
    unit: str  # more is better if it ends in "/s", and otherwise less
    about: str  # what one operation is
    ours: Trial
    peers: Sequence[Trial] = ()  # of several with the same peer, the best counts
    baseline: Trial | None = None  # something else to compare with, such as Foundation's own call
    baseline_name: str = ""
    most_runs: int | None = None
    summary: Callable[[Sequence[float]], float] = statistics.median

    def trials(self) -> list[Trial]:
        return [self.ours, *self.peers, *([self.baseline] if self.baseline else [])]

    def is_rate(self) -> bool:
        return self.unit.endswith("/s")


class Table(NamedTuple):
    title: str
    method: str  # a paragraph of Markdown above the table, as docs/performance.md shows it
    rows: Sequence[Row]


def beside_go(area: str, name: str, unit: str, about: str, threads: int = 2) -> Row:
    """The usual row: a workload of the same name in an area's program and in its Go peer."""
    return Row(name, unit, about, Trial(f"{area}-bench", name, threads), [Trial(f"{area}-go", name, threads)])
