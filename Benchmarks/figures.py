"""Reads a figure from a program's output."""
import re

WATCHDOG_SECONDS: int = 120


class TrialFailed(Exception):
    pass


def number(pattern: str, output: str) -> float:
    match: re.Match[str] | None = re.search(pattern, output, re.MULTILINE)
    if not match:
        raise TrialFailed(f"no figure in its output: {output!r}")
    return float(match[1])
