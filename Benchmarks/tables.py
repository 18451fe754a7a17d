"""The results as Markdown, with each target met or missed."""
from typing import NamedTuple

from results import Figure, Results, ratio
from rows import OURS, PEERS, REAL_WORK, Comparison, Contest, Trial

NOTHING: str = "–"
SUPERSCRIPTS: dict[int, int | None] = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Verdict(NamedTuple):
    target: str
    is_met: bool | None  # None if a figure that it needs is missing

    def __str__(self) -> str:
        return f"{self.target}: " + {True: "met", False: "**missed**", None: "not measured"}[self.is_met]


def at_least(value: float | None, bound: float, target: str) -> Verdict:
    return Verdict(target, None if value is None else value >= bound)


def at_most(value: float | None, bound: float, target: str) -> Verdict:
    return Verdict(target, None if value is None else value <= bound)


def ceiling_verdicts(figure: Figure | None, ceiling: float | None) -> list[Verdict]:
    return [at_most(figure.median if figure else None, ceiling, f"{ceiling:,g} or less")] if ceiling else []


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def times(value: float | None) -> str:
    return NOTHING if value is None else f"{value:.{2 if value < 10 else 1}f}×"


def table(headings: list[str], rows: list[list[str]]) -> str:
    """The first and last columns hold words, and the others numbers."""
    rule: list[str] = ["---", *["---:"] * (len(headings) - 2), "---"]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [headings, rule, *rows])


class Tables:
    def __init__(self, results: Results, peers: list[str], runs: int) -> None:
        self.results: Results = results
        self.peers: list[str] = peers
        self.runs: int = runs
        self.verdicts: list[Verdict] = []

    def render(self, contests: list[Contest], comparisons: list[Comparison]) -> str:
        self.verdicts = []
        parts: list[str] = []
        if contests:
            headings: list[str] = ["Workload", "Threads", "CoKit", *(PEERS[peer] for peer in self.peers)]
            parts.append(table([*headings, "Lead over Go", "Target"], [self.contest(row) for row in contests]))
        if comparisons:
            headings = ["Workload", "CoKit", "Baseline", "Against it", "Target"]
            parts.append(table(headings, [self.comparison(row) for row in comparisons]))
        judged: list[bool] = [verdict.is_met for verdict in self.verdicts if verdict.is_met is not None]
        parts.append(
            f"Targets met: {sum(judged)} of the {len(judged)} measured. Figures are medians of {self.runs} interleaved"
            f" run{'s' if self.runs > 1 else ''}; a raised digit is the number of runs of one that had fewer. A word in"
            " brackets names a variant that a peer does better with."
        )
        return "\n\n".join(parts)

    def contest(self, row: Contest) -> list[str]:
        verdicts: list[Verdict] = ceiling_verdicts(self.results.best(row, OURS), row.ceiling) + [
            at_least(self.results.lead(row, OURS, over=peer), lead, f"{lead:g}× {PEERS[peer]}")
            for peer, lead in row.leads.items()
        ]
        verdicts += self.margin_verdicts(row) + self.rivals_verdicts(row)
        return [
            f"{row.name} ({row.unit})",
            str(row.threads),
            *(self.entry(row, program) for program in [OURS, *self.peers]),
            times(self.results.lead(row, OURS, over="go")),
            self.judge(verdicts),
        ]

    def margin_verdicts(self, row: Contest) -> list[Verdict]:
        ours: Figure | None = self.results.best(row, OURS)
        go: Figure | None = self.results.best(row, "go")
        excess: float | None = ours.median - go.median if ours and go else None
        return [at_most(excess, row.margin, f"within {row.margin:g} {row.unit} of Go")] if row.margin else []

    def rivals_verdicts(self, row: Contest) -> list[Verdict]:
        """Where coroutines only talk, CoKit is to be ahead of the other peers too."""
        leads: list[float] = [
            lead for peer in self.peers if peer != "go" and (lead := self.results.lead(row, OURS, over=peer))
        ]
        return [at_least(min(leads), 1, "ahead of all")] if leads and row.leads and row.name not in REAL_WORK else []

    def entry(self, row: Contest, program: str) -> str:
        if self.results.failed.intersection(row.trials(program)):
            return "**failed**"
        best: Figure | None = self.results.best(row, program)
        if not best:
            return NOTHING
        variant: str = best.trial.workload.partition(row.name)[2].removeprefix("-")
        return self.cell(best.trial) + (f" ({variant})" if variant else "")

    def comparison(self, row: Comparison) -> list[str]:
        subject: Figure | None = self.results.figure(row.subject)
        baseline: Figure | None = self.results.figure(row.baseline)
        faster: float | None = ratio(baseline, subject)
        slower: float | None = ratio(subject, baseline)
        verdicts: list[Verdict] = ceiling_verdicts(subject, row.ceiling)
        if row.lead:
            verdicts.append(at_least(faster, row.lead, f"{row.lead:g}× faster"))
        if row.slack:
            verdicts.append(at_most(slower, row.slack, f"within {row.slack:g}×"))
        has_baseline: bool = row.baseline in row.trials(self.peers)
        against: str = NOTHING
        if faster and slower:
            against = f"{times(faster)} faster" if faster >= 1 else f"{times(slower)} slower"
        return [
            f"{row.name} ({row.unit})",
            self.cell(row.subject),
            f"{self.cell(row.baseline)} {row.baseline_name}" if row.baseline and has_baseline else NOTHING,
            against,
            self.judge(verdicts),
        ]

    def cell(self, trial: Trial) -> str:
        figure: Figure | None = self.results.figure(trial)
        if not figure:
            return "**failed**"
        # The space keeps the count from reading as an exponent.
        return rounded(figure.median) + (
            f" ⁽{figure.runs}⁾".translate(SUPERSCRIPTS) if figure.runs < self.runs else ""
        )

    def judge(self, verdicts: list[Verdict]) -> str:
        self.verdicts += verdicts
        return "; ".join(map(str, verdicts)) or NOTHING
