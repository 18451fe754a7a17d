"""Runs trials in interleaved rounds, and keeps their figures."""
import statistics
import sys
import time
from collections import defaultdict
from typing import NamedTuple

from figures import TrialFailed
from programs import Programs
from rows import DROP_IN, MOST_RUNS, OURS, Contest, Trial

# The targets rest on these programs, so they get every run, however long it takes.
ALWAYS_REPEATED: tuple[str, ...] = (OURS, DROP_IN, "go", "go-real")


class Figure(NamedTuple):
    trial: Trial
    median: float
    runs: int


class Results:
    def __init__(self) -> None:
        self.samples: defaultdict[Trial, list[float]] = defaultdict(list)
        self.failed: set[Trial] = set()

    def collect(self, rows: list[list[Trial]], programs: Programs, runs: int, budget: float) -> None:
        """Each round goes through all the rows, so that a slow spell of the machine falls on every program alike."""
        spent: defaultdict[Trial, float] = defaultdict(float)
        dropped: set[Trial] = set()
        for round_index in range(runs):
            # Every other round is in reverse within each row, so that no program always follows the same one.
            order: dict[Trial, None] = {trial: None for row in rows for trial in row[:: -1 if round_index % 2 else 1]}
            due: list[Trial] = [
                trial
                for trial in order
                if trial not in dropped
                and round_index < MOST_RUNS.get(trial.workload, runs)
                and (trial.program in ALWAYS_REPEATED or spent[trial] <= budget)
            ]
            for index, trial in enumerate(due):
                show_progress(f"round {round_index + 1}/{runs}, {index + 1}/{len(due)}: {describe(trial)}")
                start: float = time.monotonic()
                if not self.sample(trial, programs):
                    dropped.add(trial)
                spent[trial] += time.monotonic() - start
        show_progress("")

    def sample(self, trial: Trial, programs: Programs) -> bool:
        try:
            value: float | None = programs.run(trial)
        except TrialFailed as failure:
            show_progress("")
            print(f"FAILED: {describe(trial)}: {failure}", file=sys.stderr)
            self.failed.add(trial)
            return False
        if value is not None:
            self.samples[trial].append(value)
        return value is not None

    def figure(self, trial: Trial | None) -> Figure | None:
        if trial is None or trial in self.failed or not self.samples[trial]:
            return None
        return Figure(trial, statistics.median(self.samples[trial]), len(self.samples[trial]))

    def best(self, contest: Contest, program: str) -> Figure | None:
        figures: list[Figure] = [figure for figure in map(self.figure, contest.trials(program)) if figure]
        figures.sort(key=lambda figure: figure.median, reverse=contest.is_rate())
        return figures[0] if figures else None

    def lead(self, contest: Contest, program: str, over: str) -> float | None:
        """How many times better `program` did than `over`."""
        first: Figure | None = self.best(contest, program)
        second: Figure | None = self.best(contest, over)
        return ratio(first, second) if contest.is_rate() else ratio(second, first)


def ratio(numerator: Figure | None, denominator: Figure | None) -> float | None:
    return numerator.median / denominator.median if numerator and denominator and denominator.median else None


def describe(trial: Trial) -> str:
    return f"{trial.program} {trial.workload} on {trial.threads} thread{'s' if trial.threads > 1 else ''}"


def show_progress(line: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
    elif line:
        print(line, file=sys.stderr, flush=True)
