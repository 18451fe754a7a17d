"""The results as Markdown."""
import textwrap

from harness.model import PEERS, Row, Table, Trial
from harness.results import Figure, Results, lead

NOTHING: str = "–"
SUPERSCRIPTS: dict[int, int | None] = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
WORD_COLUMNS: tuple[str, ...] = ("Workload", "One operation")


def render(table: Table, results: Results) -> str:
    """A column that is empty in every row is left out."""
    rows: list[dict[str, str]] = [cells(row, results) for row in table.rows]
    for above, row in reversed(list(zip(rows, rows[1:]))):
        if row["One operation"] == above["One operation"]:
            row["One operation"] = ""
    headings: list[str] = [heading for heading in rows[0] if any(row[heading] != NOTHING for row in rows)]
    lines: list[list[str]] = [
        headings,
        ["---" if heading in WORD_COLUMNS else "---:" for heading in headings],
        *([row[heading] for heading in headings] for row in rows),
    ]
    method: str = textwrap.fill(" ".join(table.method.split()), 120, break_long_words=False, break_on_hyphens=False)
    parts: list[str] = [f"## {table.title}", method, "\n".join(f"| {' | '.join(line)} |" for line in lines)]
    return "\n\n".join(filter(None, parts))


def cells(row: Row, results: Results) -> dict[str, str]:
    ours: Figure | None = results.figure(row, row.ours)
    return {
        "Workload": f"{row.name} ({row.unit})",
        "Threads": str(row.ours.threads),
        "CoKit": cell(row, row.ours, results),
        **{name: peer_cell(row, peer, results) for peer, name in PEERS.items()},
        "Lead over Go": times(lead(row, ours, over=results.best(row, "go"))),
        "Baseline": f"{cell(row, row.baseline, results)} {row.baseline_name}".strip() if row.baseline else NOTHING,
        "Lead over it": times(lead(row, ours, over=results.figure(row, row.baseline))),
        "One operation": row.about,
    }


def peer_cell(row: Row, peer: str, results: Results) -> str:
    if any(trial.peer() == peer for trial in results.failed.intersection(row.peers)):
        return "**failed**"
    best: Figure | None = results.best(row, peer)
    if not best:
        return NOTHING
    variant: str = best.trial.workload.partition(f"{row.name}-")[2]
    return cell(row, best.trial, results) + (f" ({variant})" if variant else "")


def cell(row: Row, trial: Trial, results: Results) -> str:
    figure: Figure | None = results.figure(row, trial)
    if not figure:
        return "**failed**"
    value: str = f"{figure.value:,.0f}" if figure.value >= 100 else f"{figure.value:.{1 if figure.value >= 1 else 2}f}"
    # The space keeps the count from reading as an exponent.
    return value + (f" ⁽{figure.runs}⁾".translate(SUPERSCRIPTS) if figure.runs < results.runs else "")


def times(value: float | None) -> str:
    return NOTHING if value is None else f"{value:.{2 if value < 10 else 1}f}×"
