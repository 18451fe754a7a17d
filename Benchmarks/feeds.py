#!/usr/bin/env python3
"""Times feedfetcher against `curl --parallel`, which only downloads, on feeds from a loopback server.

Prints a section of Markdown. Exits with 1 if a feed is missing from the database, or a search gives a wrong count.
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
from typing import IO, NamedTuple

SERVER: list[str] = [sys.executable, str(Path(__file__).resolve().parent.parent / "Tests/Tools/feed-server")]
ITEMS: int = 50
JOBS: str = "100"
METHOD: str = """## feedfetcher

A loopback server holds feeds of 50 items on 50 addresses, and delays each answer by 50 ms. `feedfetcher fetch --jobs
100` downloads, parses and stores them; `curl --parallel` with as many transfers only downloads them. The repeat fetch
is answered with 304. The search is the slowest of four `items --search`: for a rare phrase, for two common words, for
one letter that every item has, and for one that none has. It follows the first fetch, so most items are not indexed
yet. The figures are medians of five rounds for 1,000 feeds, and one round for 6,000.
"""
# Each phrase, with the least and the most lines that it may find.
SEARCHES: dict[str, tuple[int, int]] = {"Feed 7 item 49": (1, 1), "bast dering": (0, 50), "É": (50, 50), "茶": (0, 0)}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


class Costs(NamedTuple):
    curl: Cost
    first: Cost
    search: Cost
    repeat: Cost


def measure(command: list[str], output: IO[bytes] | None = None) -> Cost:
    start: float = time.perf_counter()
    process: subprocess.Popen[bytes] = subprocess.Popen(command, stdout=output, env={**os.environ, "no_proxy": "*"})
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def search(base: list[str], phrase: str) -> Cost:
    with tempfile.TemporaryFile() as output:
        cost: Cost = measure([*base, "items", "--search", phrase], output)
        output.seek(0)
        found: int = len(output.readlines())
    if not SEARCHES[phrase][0] <= found <= SEARCHES[phrase][1]:
        sys.exit(f"a search for '{phrase}' found {found} items")
    return cost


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
        costs: Costs = Costs(measure(curl), measure(fetch), max(search(base, phrase) for phrase in SEARCHES),
                             measure(fetch))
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


def report(program: str, feeds: int, rounds: int) -> None:
    """Prints the median of each figure."""
    with serving(feeds) as urls:
        results: list[Costs] = [one_round(program, urls) for _ in range(rounds)]
    costs: Costs = Costs(*(median_cost(runs) for runs in zip(*results)))
    labels: list[str] = ["curl, download only", "feedfetcher, first fetch", f"search in {feeds * ITEMS:,} items",
                         "feedfetcher, repeat fetch"]
    for label, cost in zip(labels, costs):
        ratio: str = "" if cost is costs.search else f"{cost.seconds / costs.curl.seconds:.2f}"
        print(f"| {feeds:,} | {label} | {cost.seconds:.2f} s | {ratio} "
              f"| {cost.cpu_seconds:.2f} s | {cost.megabytes:.0f} MB |", flush=True)


def main() -> None:
    parser: argparse.ArgumentParser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("feedfetcher", help="path of a release build")
    parser.add_argument("--smoke", action="store_true", help="a tiny run")
    arguments: argparse.Namespace = parser.parse_args()
    print(METHOD)
    print("| Feeds | Run | Time | Against curl | CPU | Peak memory |\n|---:|---|---:|---:|---:|---:|")
    if arguments.smoke:
        report(arguments.feedfetcher, 20, rounds=1)
        return
    report(arguments.feedfetcher, 1_000, rounds=5)
    report(arguments.feedfetcher, 6_000, rounds=1)


if __name__ == "__main__":
    main()
