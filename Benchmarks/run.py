#!/usr/bin/env python3
"""Measures CoKit beside each peer whose tool is installed, and prints the medians and targets as Markdown.

`make bench BENCH='OPTIONS'` builds CoKit's programs and then runs this. The exit status is 1 if a program fails or a
checksum is wrong. A missed target is reported, and is no failure.
"""
import argparse
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import chart
from programs import Programs
from results import Results, show_progress
from rows import ASYNC_ON_POOL, COMPARISONS, CONTESTS, OURS, PEERS, Comparison, Contest, Trial
from tables import Tables

HERE: Path = Path(__file__).resolve().parent
BUILD: Path = HERE.parent / ".build"
CHART: Path = HERE.parent / "docs/performance.svg"
ROWS: list[str] = [*dict.fromkeys(row.name for row in CONTESTS), *(row.name for row in COMPARISONS), "feeds"]
BEGIN: str = "<!-- bench: begin -->"
END: str = "<!-- bench: end -->"
BETWEEN_MARKERS: re.Pattern[str] = re.compile(f"{BEGIN}.*{END}", re.DOTALL)


def parse_arguments() -> argparse.Namespace:
    parser: argparse.ArgumentParser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, metavar="ROW", help="of: %(choices)s")
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), help="default: all that are installed")
    parser.add_argument("--runs", type=int, default=5, help="of each program on each row (default: %(default)s)")
    parser.add_argument(
        "--budget",
        type=float,
        default=2,
        metavar="SECONDS",
        help="a peer other than Go stops repeating a row once it has spent this long on it (default: %(default)s)",
    )
    parser.add_argument("--smoke", action="store_true", help="run CoKit alone, once, at a tiny size, for the checksums")
    parser.add_argument("--page", type=Path, help=f"also write the tables into this file, between {BEGIN} and {END}")
    parser.add_argument("--chart", type=Path, help="default: docs/performance.svg, if every row is run beside Go")
    parser.add_argument("--products", type=Path, default=BUILD / "release", help="the folder of CoKit's programs")
    parser.add_argument("--peer-folder", type=Path, default=BUILD / "peers", help="where the peers are built")
    arguments: argparse.Namespace = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if arguments.smoke and (arguments.peers or arguments.page or arguments.chart):
        parser.error("--smoke measures nothing, so it takes no --peers, --page or --chart")
    if arguments.page and not (arguments.page.is_file() and BETWEEN_MARKERS.search(arguments.page.read_text())):
        parser.error(f"{arguments.page} must be a file that holds {BEGIN} and then {END}")
    if arguments.smoke:
        arguments.runs, arguments.peers = 1, []
    return arguments


def build_peers(folder: Path, chosen: list[str] | None) -> list[str]:
    """Those that can be run. A peer that was asked for by name must be among them."""
    wanted: list[str] = [peer for peer in PEERS if chosen is None or peer in chosen]
    if wanted and subprocess.run([HERE / "Peers/build.sh", folder, *wanted], stdout=sys.stderr).returncode != 0:
        sys.exit("A peer did not build. --peers chooses the others.")
    built: list[str] = [peer for peer in wanted if (folder / peer).exists()]
    if chosen is not None and built != wanted:
        sys.exit("A peer that --peers names is not installed.")
    return built


def build_async_on_pool(folder: Path, products: Path) -> None:
    environment: dict[str, str] = {**os.environ, "COKIT_PRODUCTS": str(products)}
    if subprocess.run([HERE / "Peers/build.sh", folder, ASYNC_ON_POOL], stdout=sys.stderr, env=environment).returncode:
        sys.exit("Swift Concurrency's peer did not build with CoCore.")


def describe_machine() -> str:
    model: re.Match[str] | None = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cores: int = len(os.sched_getaffinity(0))
    return (
        f"Measured on {cores} core{'s' if cores > 1 else ''} of {model[1] if model else platform.machine()},"
        f" under Linux {platform.release().partition('-')[0]}."
    )


def time_feeds(feedfetcher: Path, is_smoke: bool) -> str | None:
    """The report of feeds.py, or None if it failed. It also exits with 1 for a missed target."""
    show_progress("feedfetcher beside curl")
    result: subprocess.CompletedProcess[str] = subprocess.run(
        [sys.executable, HERE / "feeds.py", feedfetcher, *(["--smoke"] if is_smoke else [])],
        stdout=subprocess.PIPE,
        text=True,
    )
    show_progress("")
    if result.returncode != 0 and "MISSED" not in result.stdout:
        print("FAILED: feeds", file=sys.stderr)
        return None
    return re.sub(r"^(?=Met|MISSED)", "- ", result.stdout.strip(), flags=re.MULTILINE)


def main() -> None:
    arguments: argparse.Namespace = parse_arguments()
    peers: list[str] = build_peers(arguments.peer_folder, arguments.peers)
    # Swift Concurrency starts a thread for each core, and the rows are for two at most.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

    contests: list[Contest] = [row for row in CONTESTS if row.name in arguments.rows]
    comparisons: list[Comparison] = [row for row in COMPARISONS if row.name in arguments.rows]
    if "swift" not in peers:
        comparisons = [row for row in comparisons if row.subject.program != ASYNC_ON_POOL]
    if any(row.subject.program == ASYNC_ON_POOL for row in comparisons):
        build_async_on_pool(arguments.peer_folder, arguments.products)
    rows: list[list[Trial]] = [[trial for name in [OURS, *peers] for trial in row.trials(name)] for row in contests]
    rows += [row.trials(peers) for row in comparisons]
    programs: Programs = Programs(
        arguments.products.resolve(),
        arguments.peer_folder.resolve(),
        shrink=100 if arguments.smoke else 1,
        load_seconds=1 if arguments.smoke else 2,
    )
    results: Results = Results()
    results.collect(rows, programs, arguments.runs, arguments.budget)

    parts: list[str | None] = [Tables(results, peers, arguments.runs).render(contests, comparisons)] if rows else []
    if "feeds" in arguments.rows:
        parts.append(time_feeds(programs.products / "feedfetcher", arguments.smoke))
    has_failed: bool = bool(results.failed) or None in parts
    parts.append("This was a smoke run: its figures mean nothing." if arguments.smoke else describe_machine())
    report: str = "\n\n".join(part for part in parts if part)
    print(report)

    if arguments.page:
        page: str = arguments.page.read_text()
        arguments.page.write_text(BETWEEN_MARKERS.sub(lambda _: f"{BEGIN}\n\n{report}\n\n{END}", page))
    if "go" in peers and (arguments.chart or contests == CONTESTS):
        (arguments.chart or CHART).write_text(chart.draw(results, contests, peers))
        print(f"Drew {arguments.chart or CHART}", file=sys.stderr)
    elif not arguments.smoke:
        print("No chart was drawn: it needs Go, and either every row or --chart.", file=sys.stderr)
    sys.exit(1 if has_failed else 0)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
