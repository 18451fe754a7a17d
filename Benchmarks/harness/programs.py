"""Runs one trial, and reads its figure. Each program verifies its own checksum."""
import contextlib
import os
import re
import subprocess

from harness.model import Settings, Trial

WATCHDOG_SECONDS: int = 120
SMOKE_DIVISOR: int = 100
NO_SUCH_WORKLOAD: int = 3


class TrialFailed(Exception):
    pass


def number(pattern: str, output: str) -> float:
    match: re.Match[str] | None = re.search(pattern, output, re.MULTILINE)
    if not match:
        raise TrialFailed(f"no figure in its output: {output!r}")
    return float(match[1])


def run(trial: Trial, settings: Settings) -> float | None:
    """None if that peer has no way to do the work."""
    try:
        with contextlib.ExitStack() as neighbours:
            for _ in range(trial.busy_processes):
                busy: subprocess.Popen[bytes] = subprocess.Popen(["sh", "-c", "while :; do :; done"])
                neighbours.enter_context(busy)
                neighbours.callback(busy.kill)
            figure: float | None = trial.runner(trial, settings) if trial.runner else read_figure(trial, settings)
    except (OSError, subprocess.SubprocessError) as error:
        raise TrialFailed(error) from error
    return figure


def read_figure(trial: Trial, settings: Settings) -> float | None:
    divisor: int = trial.divisor * (SMOKE_DIVISOR if settings.is_smoke else 1)
    last: list[str] = trial.option.split() if trial.peer() else [str(divisor)]
    result: subprocess.CompletedProcess[str] = subprocess.run(
        [trial.executable(settings), trial.workload, str(trial.threads), *last],
        env={**os.environ, **settings.environment}, capture_output=True, text=True, timeout=WATCHDOG_SECONDS,
    )
    # Every peer of Go's was written for its rows, so there a missing workload is a mistake.
    if result.returncode == NO_SUCH_WORKLOAD and trial.peer() not in (None, "go"):
        return None
    if result.returncode != 0:
        raise TrialFailed(f"exit status {result.returncode}: {result.stderr.strip()}")
    return number(rf"^{re.escape(trial.workload)} \d+ (\S+)", result.stdout)
