"""The results as an SVG chart: each program's lead over Go, on a logarithmic scale."""
import math

from harness.model import PEERS, Row
from harness.results import Figure, Results, lead

OURS: str = "cokit"
NAMES_WIDTH: int = 170
PLOT_WIDTH: int = 270
PANEL_WIDTH: int = 365
TOP: int = 108
ROW_HEIGHT: int = 24
# The scale runs from Go's figure divided by 2 ** OCTAVES to as many times it. A mark past either end is drawn there.
OCTAVES: int = 5

# Each program has a shape and a height within its row as well as a colour, so that none hides another.
MARKS: dict[str, tuple[str, int]] = {
    "boost": ('<path d="M-4-4h8v8h-8z" fill="#d97706"/>', -6),
    "swift": ('<path d="M0-5l5 9h-10z" fill="#d6569b"/>', 0),
    "kotlin": ('<path d="M0-5l5 5l-5 5l-5-5z" fill="#12a37f"/>', 6),
    OURS: ('<circle r="6" fill="#2f81f7"/>', 0),
}

# The chart paints its own background, so it stays legible on a page whose theme is not the system's.
STYLE: str = """<style>
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.strong { font-weight: 600 } .title { font-size: 16px; font-weight: 600 } .tick { font-size: 11px }
.paper { fill: #ffffff } .band { fill: #f3f5f7 } .grid { stroke: #d5dbe1 } .go { stroke: #59636e; stroke-width: 1.5 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 }
  .paper { fill: #0d1117 } .band { fill: #171d26 } .grid { stroke: #333b45 } .go { stroke: #a5aeb8 }
}
</style>"""


def text(x: float, y: float, words: str, style: str = "plain", anchor: str = "start") -> str:
    return f'<text x="{x:g}" y="{y:g}" class="{style}" text-anchor="{anchor}">{words}</text>'


def mark(program: str, x: float, y: float) -> str:
    return f'<g transform="translate({x:.1f} {y:g})">{MARKS[program][0]}</g>'


def offset(ratio: float) -> float:
    octaves: float = max(-OCTAVES, min(OCTAVES, math.log2(ratio)))
    return PLOT_WIDTH * (octaves + OCTAVES) / (2 * OCTAVES)


def legend(programs: list[str]) -> list[str]:
    shapes: list[str] = []
    x: int = 22
    for program in programs:
        name: str = PEERS.get(program, "CoKit")
        shapes += [mark(program, x, 52), text(x + 12, 57, name)]
        x += 44 + 7 * len(name)
    return shapes


def axis(left: int, threads: int, bottom: int) -> list[str]:
    shapes: list[str] = [
        text(left + PLOT_WIDTH / 2, TOP - 12, "One thread" if threads == 1 else "Two threads", "strong", "middle"),
        text(left + PLOT_WIDTH + 58, TOP - 12, "CoKit", "strong", "end"),
    ]
    for ratio, label in [(1 / 16, "1/16"), (1 / 4, "1/4"), (1, "Go"), (4, "4×"), (16, "16×")]:
        x: float = left + offset(ratio)
        shapes.append(f'<path d="M{x:g} {TOP}V{bottom}" class="{"go" if ratio == 1 else "grid"}"/>')
        shapes.append(text(x, bottom + 16, label, "tick", "middle"))
    return shapes


def marks(results: Results, row: Row, left: int, y: float) -> list[str]:
    shapes: list[str] = []
    for program, (_, drop) in MARKS.items():
        figure: Figure | None = results.figure(row, row.ours) if program == OURS else results.best(row, program)
        ratio: float | None = lead(row, figure, over=results.best(row, "go"))
        if ratio is None:
            continue
        shapes.append(mark(program, left + offset(ratio), y + drop))
        if program == OURS:
            shapes.append(text(left + PLOT_WIDTH + 58, y + 5, f"{ratio:.{2 if ratio < 2 else 1}f}×", "strong", "end"))
    return shapes


def draw(results: Results, all_rows: list[Row], peers: list[str]) -> str:
    rows: list[Row] = [row for row in all_rows if results.best(row, "go") and row.ours.threads <= 2]
    names: list[str] = list(dict.fromkeys(row.name for row in rows))
    width: int = NAMES_WIDTH + 2 * PANEL_WIDTH - 20
    bottom: int = TOP + ROW_HEIGHT * len(names)
    title: str = "Each workload against Go: further right is better"
    shapes: list[str] = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" viewBox="0 0 {width} {bottom + 30}" role="img">',
        f"<title>{title}</title>",
        STYLE,
        f'<rect width="{width}" height="{bottom + 30}" rx="6" class="paper"/>',
        text(16, 28, title, "title"),
        *legend([OURS, *(peer for peer in peers if peer in MARKS)]),
    ]
    for index, name in enumerate(names):
        top: int = TOP + index * ROW_HEIGHT
        if index % 2 == 0:
            shapes.append(f'<rect x="8" y="{top}" width="{width - 16}" height="{ROW_HEIGHT}" class="band"/>')
        shapes.append(text(16, top + ROW_HEIGHT / 2 + 5, "parked (memory)" if name == "parked" else name))
    for threads in (1, 2):
        left: int = NAMES_WIDTH + (threads - 1) * PANEL_WIDTH
        shapes += axis(left, threads, bottom)
        for row in rows:
            if row.ours.threads == threads:
                shapes += marks(results, row, left, TOP + (names.index(row.name) + 0.5) * ROW_HEIGHT)
    return "\n".join([*shapes, "</svg>\n"])
