"""Finds the areas. Each is a folder NAME-bench with a rows.py, and with a Go peer in go/ if it has one."""
import contextlib
import os
import runpy
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from harness.model import Row, Settings, Table, Trial

BENCHMARKS: Path = Path(__file__).resolve().parent.parent


class Area(NamedTuple):
    name: str
    tables: list[Table]
    setup: Callable[[Settings], contextlib.AbstractContextManager[Mapping[str, str]]]

    def rows(self) -> list[Row]:
        return [row for table in self.tables for row in table.rows]

    def narrowed(self, names: list[str] | None, peers: list[str]) -> "Area":
        """With only the rows of those names, and only the trials that need no other peer."""
        def can_run(trial: Trial | None) -> bool:
            return trial is not None and trial.peer() in (None, *peers)

        def narrow(table: Table) -> Table:
            return table._replace(rows=[
                row._replace(
                    peers=list(filter(can_run, row.peers)), baseline=row.baseline if can_run(row.baseline) else None
                )
                for row in table.rows
                if (names is None or row.name in names) and can_run(row.ours)
            ])

        return self._replace(tables=[table for table in map(narrow, self.tables) if table.rows])


def find_areas() -> list[Area]:
    return [load_area(path) for path in sorted(BENCHMARKS.glob("*-bench/rows.py"))]


def load_area(path: Path) -> Area:
    names: dict[str, Any] = runpy.run_path(str(path))
    name: str = path.parent.name.removesuffix("-bench")
    return Area(name, names["TABLES"], names.get("SETUP", lambda _: contextlib.nullcontext({})))


def is_installed(peer: str) -> bool:
    if peer == "go":
        return shutil.which("go") is not None
    return subprocess.run([BENCHMARKS / "Peers/build.sh", "--has", peer]).returncode == 0


def build_peers(areas: list[Area], settings: Settings) -> None:
    trials: list[Trial] = [trial for area in areas for row in area.rows() for trial in row.trials()]
    for program in sorted({trial.program for trial in trials if trial.peer()}):
        folder: Path = BENCHMARKS
        command: list[str | Path] = [BENCHMARKS / "Peers/build.sh", settings.peers, settings.products, program]
        environment: dict[str, str] = dict(os.environ)
        if program.endswith("-go"):
            folder = BENCHMARKS / f"{program.removesuffix('-go')}-bench/go"
            command = ["go", "build", "-buildvcs=false", "-o", settings.peers / program, "."]
            # Go's resolver and its start-up differ with cgo, so only a peer that calls C gets it.
            calls_c: bool = any('import "C"' in file.read_text(encoding="utf-8") for file in folder.glob("*.go"))
            environment |= {"CGO_ENABLED": str(int(calls_c)), "CC": os.environ.get("CC", "cc")}
        if subprocess.run(command, cwd=folder, env=environment, stdout=sys.stderr).returncode != 0:
            sys.exit(f"The peer {program} did not build. --peers chooses the others.")
