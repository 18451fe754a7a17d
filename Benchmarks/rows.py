"""What is measured, and the target for each row."""
from typing import NamedTuple

OURS: str = "cokit"
DROP_IN: str = "dropin"
PEERS: dict[str, str] = {"go": "Go", "boost": "Boost", "swift": "Swift Concurrency", "kotlin": "Kotlin"}

# Other ways in which a peer can do the same work. Its best way is the one that counts.
VARIANTS: dict[tuple[str, str], str] = {
    ("boost", "spawn"): "spawn-eager",
    ("swift", "spawn"): "spawn-eager",
    ("swift", "skynet"): "skynet-eager",
    ("swift", "ask"): "ask-native",
    ("kotlin", "spawn"): "spawn-eager",
    ("kotlin", "skynet"): "skynet-eager",
}

# Memory hardly varies from run to run, and a million coroutines take seconds to set up.
MOST_RUNS: dict[str, int] = {"parked": 1, "burst": 1, "scale-coroutines": 3, "scale-timers": 3}


class Trial(NamedTuple):
    """One command, which yields one figure each time it is run."""

    program: str
    workload: str
    threads: int = 1
    divisor: int = 1


class Contest(NamedTuple):
    """CoKit beside the peers."""

    name: str
    threads: int
    unit: str
    leads: dict[str, float]  # how many times better than a peer CoKit is to be
    ceiling: float | None = None

    def trials(self, program: str) -> list[Trial]:
        if self.name == "http" and program not in (OURS, "go"):
            return []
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


def on_one_and_two_threads(name: str, unit: str, one: float, two: float) -> list[Contest]:
    return [Contest(name, 1, unit, {"go": one}), Contest(name, 2, unit, {"go": two})]


def among_a_million(name: str) -> Comparison:
    return Comparison(name, "ns", Trial(OURS, name), Trial(OURS, name, divisor=100), "among 10,000", slack=3)


CONTESTS: list[Contest] = [
    Contest("generator", 1, "ns", {"go": 7, "boost": 1}),
    Contest("treewalk", 1, "ns", {"go": 4}),
    *on_one_and_two_threads("pingpong", "ns", 5, 3),
    *on_one_and_two_threads("pipeline", "ns", 2.5, 1.5),
    *on_one_and_two_threads("fanin", "ns", 2.5, 1.2),
    *on_one_and_two_threads("select", "ns", 2, 1.5),
    *on_one_and_two_threads("spawn", "ns", 2.5, 2),
    *on_one_and_two_threads("skynet", "ms", 4, 5),
    *on_one_and_two_threads("ask", "ns", 3, 2),
    *on_one_and_two_threads("timeout", "ns", 4, 3),
    Contest("parked", 1, "bytes", {}, ceiling=6800),
    Contest("http", 1, "requests/s", {"go": 1.15}),
]

ON_A_QUEUE: Trial = Trial(OURS, "queue-pingpong")

COMPARISONS: list[Comparison] = [
    Comparison("queue-pingpong", "ns", ON_A_QUEUE, Trial(OURS, "queue-callbacks"), "with callbacks", lead=20),
    Comparison("dropin-pingpong", "ns", Trial(DROP_IN, "queue-pingpong"), ON_A_QUEUE, "with CoCore", slack=2),
    Comparison("workers", "ms", Trial(OURS, "workers", 2), Trial(OURS, "workers"), "on one thread", lead=1.7),
    Comparison("split-pingpong", "ns", Trial(OURS, "split-pingpong"), Trial(OURS, "pingpong"), "on one thread"),
    Comparison("burst", "% of peak", Trial(OURS, "burst"), ceiling=10),
    among_a_million("scale-coroutines"),
    among_a_million("scale-timers"),
    among_a_million("scale-elements"),
]
