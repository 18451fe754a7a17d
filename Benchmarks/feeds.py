#!/usr/bin/env python3
"""Times feedfetcher against `curl --parallel`, which only downloads, on feeds from a loopback server.

Prints a Markdown table. Exits with 1 if a feed is missing from the database or, without --smoke, if a target is missed.
"""
import argparse
import contextlib
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

SERVER: list[str] = [sys.executable, str(Path(__file__).resolve().parent.parent / "Tests/Tools/feed-server")]
ITEMS: int = 50
JOBS: str = "100"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


class Costs(NamedTuple):
    curl: Cost
    first: Cost
    repeat: Cost


def measure(command: list[str]) -> Cost:
    start: float = time.perf_counter()
    process: subprocess.Popen[bytes] = subprocess.Popen(command, env={**os.environ, "no_proxy": "*"})
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


@contextlib.contextmanager
def serving(feeds: int) -> Iterator[list[str]]:
    """Yields the URLs of that many feeds, spread over 50 loopback addresses."""
    options: list[str] = ["--latency-ms", "50", "--items", str(ITEMS), "--warm", str(feeds), "--seconds", "1800"]
    with subprocess.Popen([*SERVER, *options], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            port: str = server.stdout.readline().strip()
            yield subprocess.check_output([*SERVER, "--port", port, "--list", str(feeds)], text=True).split()
        finally:
            server.terminate()


def one_round(program: str, urls: list[str]) -> Costs:
    with tempfile.TemporaryDirectory() as name:
        folder: Path = Path(name)
        (folder / "urls").write_text("\n".join(urls))
        (folder / "curlrc").write_text("".join(f'url = "{url}"\noutput = "/dev/null"\n' for url in urls))
        base: list[str] = [program, "--db", str(folder / "feeds.db")]
        subprocess.run([*base, "import", str(folder / "urls")], check=True, capture_output=True)
        fetch: list[str] = [*base, "fetch", "--quiet", "--jobs", JOBS]
        curl: list[str] = ["curl", "--no-progress-meter", "--fail", "--compressed", "--parallel",
                           "--parallel-immediate", "--parallel-max", JOBS, "--config", str(folder / "curlrc")]
        costs: Costs = Costs(measure(curl), measure(fetch), measure(fetch))
        with contextlib.closing(sqlite3.connect(folder / "feeds.db")) as database:
            stored: int = database.execute("SELECT count(*) FROM items").fetchone()[0]
        if stored != len(urls) * ITEMS:
            sys.exit(f"{stored} items were stored, not {len(urls) * ITEMS}")
        return costs


def median_cost(runs: Sequence[Cost]) -> Cost:
    return Cost(
        statistics.median(run.seconds for run in runs),
        statistics.median(run.cpu_seconds for run in runs),
        statistics.median(run.megabytes for run in runs),
    )


def report(program: str, feeds: int, rounds: int) -> Costs:
    """Prints and returns the median of each figure."""
    with serving(feeds) as urls:
        results: list[Costs] = [one_round(program, urls) for _ in range(rounds)]
    costs: Costs = Costs(*(median_cost(runs) for runs in zip(*results)))
    for label, cost in zip(["curl, download only", "feedfetcher, first fetch", "feedfetcher, repeat fetch"], costs):
        print(f"| {feeds:,} | {label} | {cost.seconds:.2f} s | {cost.seconds / costs.curl.seconds:.2f} "
              f"| {cost.cpu_seconds:.2f} s | {cost.megabytes:.0f} MB |", flush=True)
    return costs


def main() -> None:
    parser: argparse.ArgumentParser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("feedfetcher", help="path of a release build")
    parser.add_argument("--smoke", action="store_true", help="a tiny run that asserts no time")
    arguments: argparse.Namespace = parser.parse_args()
    print("| Feeds | Run | Time | Against curl | CPU | Peak memory |\n|---:|---|---:|---:|---:|---:|")
    if arguments.smoke:
        report(arguments.feedfetcher, 20, rounds=1)
        return
    small: Costs = report(arguments.feedfetcher, 1_000, rounds=5)
    large: Costs = report(arguments.feedfetcher, 10_000, rounds=1)
    targets: dict[str, bool] = {
        "a first fetch within 1.6 times curl's time": small.first.seconds <= 1.6 * small.curl.seconds,
        "a repeat fetch within 1.5 times curl's time": small.repeat.seconds <= 1.5 * small.curl.seconds,
        "under 150 MB at either size": max(small.first.megabytes, large.first.megabytes) < 150,
        "ten times the feeds within twelve times the time": large.first.seconds <= 12 * small.first.seconds,
    }
    print()
    for target, is_met in targets.items():
        print(f"{'Met' if is_met else 'MISSED'}: {target}")
    sys.exit(0 if all(targets.values()) else 1)


if __name__ == "__main__":
    main()
