"""Runs trials in interleaved rounds, and keeps their figures."""
import sys
import time
from collections import defaultdict
from typing import NamedTuple

from harness import programs
from harness.model import Row, Settings, Trial

# The main ratios rest on CoKit and Go, so they get this many runs however long each takes.
FEWEST_RUNS: int = 3


class Figure(NamedTuple):
    trial: Trial
    value: float
    runs: int


class Results:
    def __init__(self, runs: int, budget: float) -> None:
        self.runs: int = runs
        self.budget: float = budget
        self.samples: defaultdict[Trial, list[float]] = defaultdict(list)
        self.failed: set[Trial] = set()

    def collect(self, rows: list[Row], settings: Settings) -> None:
        """Each round goes through all the rows, so that a slow spell of the machine falls on every program alike."""
        spent: defaultdict[Trial, float] = defaultdict(float)
        dropped: set[Trial] = set()
        for done in range(self.runs):
            # Every other round is in reverse within each row, so that no program always follows the same one.
            due: dict[Trial, None] = {
                trial: None
                for row in rows
                if done < (row.most_runs or self.runs)
                for trial in row.trials()[:: -1 if done % 2 else 1]
                if trial not in dropped
                and (spent[trial] <= self.budget or trial.peer() in (None, "go") and done < FEWEST_RUNS)
            }
            for index, trial in enumerate(due):
                show_progress(f"round {done + 1}/{self.runs}, {index + 1}/{len(due)}: {describe(trial)}")
                start: float = time.monotonic()
                if not self.sample(trial, settings):
                    dropped.add(trial)
                spent[trial] += time.monotonic() - start
        show_progress("")

    def sample(self, trial: Trial, settings: Settings) -> bool:
        try:
            value: float | None = programs.run(trial, settings)
        except programs.TrialFailed as failure:
            show_progress("")
            print(f"FAILED: {describe(trial)}: {failure}", file=sys.stderr)
            self.failed.add(trial)
            return False
        if value is not None:
            self.samples[trial].append(value)
        return value is not None

    def figure(self, row: Row, trial: Trial | None) -> Figure | None:
        if trial is None or trial in self.failed or not self.samples[trial]:
            return None
        return Figure(trial, row.summary(self.samples[trial]), len(self.samples[trial]))

    def best(self, row: Row, peer: str) -> Figure | None:
        figures: list[Figure] = [
            figure for trial in row.peers if trial.peer() == peer and (figure := self.figure(row, trial))
        ]
        figures.sort(key=lambda figure: figure.value, reverse=row.is_rate())
        return figures[0] if figures else None


def lead(row: Row, figure: Figure | None, over: Figure | None) -> float | None:
    """How many times better `figure` is than `over`."""
    if not figure or not over or figure.value <= 0 or over.value <= 0:
        return None
    return figure.value / over.value if row.is_rate() else over.value / figure.value


def describe(trial: Trial) -> str:
    return f"{trial.program} {trial.workload} on {trial.threads} thread{'s' if trial.threads > 1 else ''}"


def show_progress(line: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
    elif line:
        print(line, file=sys.stderr, flush=True)
