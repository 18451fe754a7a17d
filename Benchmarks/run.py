#!/usr/bin/env python3
"""Measures CoKit beside each peer whose tool is installed, and prints the figures as Markdown.

`make bench BENCH='OPTIONS'` builds CoKit's programs and then runs this. The exit status is 1 if a program fails or a
checksum is wrong.
"""
import argparse
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

from harness import chart, page, tables
from harness.areas import BENCHMARKS, Area, build_peers, find_areas, is_installed
from harness.model import PEERS, Settings, Unavailable
from harness.results import Results, show_progress

BUILD: Path = BENCHMARKS.parent / ".build"
# The one area that is a script, since its figures come several to a run.
FEEDS: str = "feeds"


def parse_arguments(areas: list[Area]) -> argparse.Namespace:
    area_names: list[str] = [*(area.name for area in areas), FEEDS]
    row_names: list[str] = list(dict.fromkeys(row.name for area in areas for row in area.rows()))
    parser: argparse.ArgumentParser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--areas", nargs="+", choices=area_names, default=area_names, help="default: all")
    parser.add_argument("--rows", nargs="+", choices=row_names, metavar="ROW", help="only these, of: %(choices)s")
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), help="default: all that are installed")
    parser.add_argument("--runs", type=int, default=5, help="of each program on each row (default: %(default)s)")
    parser.add_argument(
        "--budget",
        type=float,
        default=2,
        metavar="SECONDS",
        help="a program stops repeating a row once it has spent this long on it, though CoKit and Go not before their"
        " third run (default: %(default)s)",
    )
    parser.add_argument("--smoke", action="store_true", help="run CoKit alone, once, at a tiny size, for the checksums")
    parser.add_argument(
        "--page", type=Path, help="also rewrite these areas' tables in this file; after a run of all, its chart too"
    )
    parser.add_argument("--products", type=Path, default=BUILD / "release", help="the folder of CoKit's programs")
    parser.add_argument("--peer-folder", type=Path, default=BUILD / "peers", help="where the peers are built")
    arguments: argparse.Namespace = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if arguments.smoke and (arguments.peers or arguments.page):
        parser.error("--smoke measures nothing, so it takes no --peers or --page")
    if arguments.page and arguments.rows:
        parser.error("--page rewrites whole areas, so it takes no --rows")
    if arguments.page and not page.can_update(arguments.page):
        parser.error(f"{arguments.page} must be a file with sections from <!-- bench: AREA --> to {page.END}")
    for peer in arguments.peers or []:
        if not is_installed(peer):
            parser.error(f"the tools for the peer {peer} are not installed")
    if arguments.smoke:
        arguments.runs, arguments.peers = 1, []
    return arguments


def describe_machine(runs: int) -> str:
    model: re.Match[str] | None = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cores: int = len(os.sched_getaffinity(0))
    return (
        f"Measured on {cores} core{'s' if cores > 1 else ''} of {model[1] if model else platform.machine()},"
        f" under Linux {platform.release().partition('-')[0]}, in {runs} round{'s' if runs > 1 else ''}."
    )


def measure_area(area: Area, settings: Settings, results: Results) -> str | None:
    """The area's tables, or None if this machine cannot run it."""
    try:
        with area.setup(settings) as environment:
            results.collect(area.rows(), settings._replace(environment=environment))
    except Unavailable as reason:
        print(f"SKIPPED: {area.name}: {reason}", file=sys.stderr)
        return None
    return "\n\n".join(tables.render(table, results) for table in area.tables)


def measure_feeds(settings: Settings) -> str | None:
    """The table of feeds.py, or None if it failed."""
    show_progress("feedfetcher beside curl")
    size: list[str] = ["--smoke"] if settings.is_smoke else []
    result: subprocess.CompletedProcess[str] = subprocess.run(
        [sys.executable, BENCHMARKS / "feeds.py", settings.products / "feedfetcher", *size],
        stdout=subprocess.PIPE, text=True,
    )
    show_progress("")
    if result.returncode != 0:
        print(f"FAILED: {FEEDS}", file=sys.stderr)
        return None
    return result.stdout.strip()


def main() -> None:
    every_area: list[Area] = find_areas()
    arguments: argparse.Namespace = parse_arguments(every_area)
    settings: Settings = Settings(arguments.products.resolve(), arguments.peer_folder.resolve(), arguments.smoke)
    peers: list[str] = list(filter(is_installed, PEERS)) if arguments.peers is None else arguments.peers
    areas: list[Area] = [area.narrowed(arguments.rows, peers) for area in every_area if area.name in arguments.areas]
    build_peers(areas, settings)
    # Shared pools start a thread for each core, and the rows are for two.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

    results: Results = Results(arguments.runs, arguments.budget)
    measured: dict[str, str | None] = {
        area.name: measure_area(area, settings, results) for area in areas if area.tables
    }
    if FEEDS in arguments.areas and not arguments.rows:
        measured[FEEDS] = measure_feeds(settings)
    if not measured:
        sys.exit("None of those rows is in those areas, or can be run with those peers.")
    footer: str = "A smoke run: the figures mean nothing." if arguments.smoke else describe_machine(arguments.runs)
    reports: dict[str, str] = {name: f"{report}\n\n{footer}" for name, report in measured.items() if report}
    print(*reports.values(), sep="\n\n")

    if results.failed or measured.get(FEEDS, "") is None:
        sys.exit("A program failed" + (", so the page is unchanged." if arguments.page else "."))
    if arguments.page:
        page.update(arguments.page, reports)
        if "go" in peers and len(areas) == len(every_area):
            drawing: str = chart.draw(results, [row for area in areas for row in area.rows()], peers)
            arguments.page.with_suffix(".svg").write_text(drawing, encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
