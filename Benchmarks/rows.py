"""What is measured, and the target for each row."""
from typing import NamedTuple

OURS: str = "cokit"
DROP_IN: str = "dropin"
ASYNC_ON_POOL: str = "swift-on-pool"
PEERS: dict[str, str] = {"go": "Go", "boost": "Boost", "swift": "Swift Concurrency", "kotlin": "Kotlin"}

# Other ways in which a peer can do the same work. Its best way is the one that counts.
VARIANTS: dict[tuple[str, str], str] = {
    ("boost", "spawn"): "spawn-eager",
    ("swift", "spawn"): "spawn-eager",
    ("swift", "ask"): "ask-native",
    ("kotlin", "spawn"): "spawn-eager",
}

# A peer that cannot start a child at once runs its ordinary form there.
STAND_INS: dict[tuple[str, str], str] = {("go", "skynet-eager"): "skynet"}

# These run on the balanced pool, and the peers that have them keep them in a program of their own.
REAL_WORK: tuple[str, ...] = ("stages", "stages-fine", "skew", "hog", "blocked", "tail")

# These need CoKitLinux, and so have a program of their own.
LINE_READING: tuple[str, ...] = ("lines", "short-lines")

# Memory hardly varies from run to run, and a million coroutines take seconds to set up. A lateness is a median already.
MOST_RUNS: dict[str, int] = {
    "parked": 1, "parked-small": 1, "burst": 1, "scale-coroutines": 3, "scale-timers": 3,
    "hog": 1, "blocked": 1, "balanced-hog": 1, "balanced-blocked": 1,
}


class Trial(NamedTuple):
    """One command, which yields one figure each time it is run."""

    program: str
    workload: str
    threads: int = 1
    divisor: int = 1
    option: str = ""  # a peer's last argument


class Contest(NamedTuple):
    """CoKit beside the peers."""

    name: str
    threads: int
    unit: str
    leads: dict[str, float]  # how many times better than a peer CoKit is to be
    ceiling: float | None = None
    margin: float | None = None  # how far above Go's figure CoKit's may be

    def trials(self, program: str) -> list[Trial]:
        if self.name in ("http", *LINE_READING) and program not in (OURS, "go"):
            return []
        if self.name in REAL_WORK and program == OURS:
            return [Trial(OURS, f"balanced-{self.name}", self.threads)]
        if self.name in REAL_WORK:
            return [Trial(f"{program}-real", self.name, self.threads)] if program in ("go", "swift") else []
        if (program, self.name) in STAND_INS:
            return [Trial(program, STAND_INS[program, self.name], self.threads)]
        variant: str | None = VARIANTS.get((program, self.name))
        return [Trial(program, workload, self.threads) for workload in (self.name, variant) if workload]

    def is_rate(self) -> bool:
        """Whether more is better."""
        return self.unit.endswith("/s")


class Comparison(NamedTuple):
    """One figure of CoKit's, alone or beside another of its own."""

    name: str
    unit: str
    subject: Trial
    baseline: Trial | None = None
    baseline_name: str = ""
    lead: float | None = None  # at least this many times faster than the baseline
    slack: float | None = None  # at most this many times slower
    ceiling: float | None = None

    def trials(self, peers: list[str]) -> list[Trial]:
        """Without a peer that is the baseline, CoKit's figure stands alone."""
        return [trial for trial in (self.subject, self.baseline) if trial and trial.program not in PEERS.keys() - peers]


def on_one_and_two_threads(name: str, unit: str, one: float, two: float) -> list[Contest]:
    return [Contest(name, 1, unit, {"go": one}), Contest(name, 2, unit, {"go": two})]


def among_a_million(name: str) -> Comparison:
    return Comparison(name, "ns", Trial(OURS, name), Trial(OURS, name, divisor=100), "among 10,000", slack=3)


def on_the_balanced_pool(name: str, unit: str = "ns") -> Comparison:
    balanced: Trial = Trial(OURS, f"balanced-{name}", 2)
    return Comparison(balanced.workload, unit, balanced, Trial(OURS, name, 2), "pinned", slack=1.4)


def crossing(name: str, slack: float | None = None) -> Comparison:
    return Comparison(name, "ns", Trial(OURS, name), Trial("go", "pingpong"), "for Go's round trip", slack=slack)


def async_on_a_pool(name: str, unit: str = "ns") -> Comparison:
    ours: Trial = Trial(ASYNC_ON_POOL, name, 2)
    return Comparison(f"async-{name}", unit, ours, Trial("swift", name, 2), "on Swift's own pool", lead=1)


CONTESTS: list[Contest] = [
    Contest("generator", 1, "ns", {"go": 9}),
    Contest("treewalk", 1, "ns", {"go": 7}),
    *on_one_and_two_threads("pingpong", "ns", 8, 8),
    *on_one_and_two_threads("pipeline", "ns", 4, 4),
    *on_one_and_two_threads("fanin", "ns", 3.5, 3),
    *on_one_and_two_threads("select", "ns", 3.5, 3),
    *on_one_and_two_threads("spawn", "ns", 4, 4),
    *on_one_and_two_threads("skynet", "ms", 6, 6),
    *on_one_and_two_threads("skynet-eager", "ms", 6, 6),
    *on_one_and_two_threads("ask", "ns", 6, 6),
    *on_one_and_two_threads("timeout", "ns", 6, 6),
    *on_one_and_two_threads("mutex", "ns", 1, 1),
    *on_one_and_two_threads("mutex-held", "ns", 1, 1),
    *on_one_and_two_threads("broadcast", "ns", 1, 1),
    Contest("parked", 1, "bytes", {}, ceiling=6800),
    Contest("http", 1, "requests/s", {"go": 1.25}),
    *(Contest(name, 1, "ns", {"go": 1}) for name in LINE_READING),
    Contest("stages", 2, "ms", {"go": 0.97}),
    Contest("stages-fine", 2, "ms", {"go": 1}),
    Contest("skew", 2, "ms", {"go": 0.97}),
    Contest("hog", 1, "ms", {"go": 2}),
    Contest("hog", 2, "ms", {}, margin=3),
    Contest("blocked", 1, "ms", {"go": 2}),
    Contest("blocked", 2, "ms", {}, margin=3),
    Contest("tail", 1, "ms", {}),
    Contest("tail", 2, "ms", {}),
]

ON_A_QUEUE: Trial = Trial(OURS, "queue-pingpong")

COMPARISONS: list[Comparison] = [
    Comparison("queue-pingpong", "ns", ON_A_QUEUE, Trial(OURS, "queue-callbacks"), "with callbacks", lead=20),
    Comparison("dropin-pingpong", "ns", Trial(DROP_IN, "queue-pingpong"), ON_A_QUEUE, "with CoCore", slack=2),
    Comparison("workers", "ms", Trial(OURS, "workers", 2), Trial(OURS, "workers"), "on one thread", lead=1.7),
    Comparison("split-pingpong", "ns", Trial(OURS, "split-pingpong"), Trial(OURS, "pingpong"), "on one thread"),
    Comparison("parked-small", "bytes", Trial(OURS, "parked-small"), ceiling=5000),
    Comparison("burst", "% of peak", Trial(OURS, "burst"), ceiling=10),
    among_a_million("scale-coroutines"),
    among_a_million("scale-timers"),
    among_a_million("scale-elements"),
    *map(on_the_balanced_pool, ["pingpong", "pipeline", "fanin", "select", "spawn", "ask", "timeout"]),
    on_the_balanced_pool("skynet", "ms"),
    crossing("call-async", slack=2),
    crossing("call-actor", slack=2),
    crossing("call-coroutine"),
    crossing("task-pingpong"),
    *map(async_on_a_pool, ["generator", "treewalk", "pingpong", "pipeline", "fanin", "spawn", "ask", "timeout"]),
    async_on_a_pool("ask-native"),
    async_on_a_pool("skynet", "ms"),
    Comparison(
        "async-ask-preferred", "ns", Trial(ASYNC_ON_POOL, "ask-native", 2, option="preferred"),
        Trial("swift", "ask-native", 2), "on Swift's own pool",
    ),
    Comparison("watch-http", "% more CPU", Trial(OURS, "watch-http"), ceiling=2),
    Comparison("trace-http", "% more CPU", Trial(OURS, "trace-http"), ceiling=5),
    Comparison("trace-event", "ns", Trial(OURS, "trace-event"), ceiling=30),
    Comparison("trace-flood", "ns", Trial(OURS, "trace-flood")),
    Comparison("snapshot", "ms", Trial(OURS, "snapshot"), ceiling=1000),
    Comparison("snapshot-pause", "ms", Trial(OURS, "snapshot-pause"), Trial(OURS, "snapshot"), "for the snapshot"),
]
