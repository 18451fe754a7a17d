"""CoTesting's steps a second."""
from harness.model import Row, Table, Trial


def steps(name: str, about: str) -> Row:
    return Row(f"explore-{name}", "steps/s", about, Trial("exploring-bench", name, 1))


TABLES: list[Table] = [
    Table(
        "Exploring",
        """A step is a place where `co_explore` may let another run. Each row is 100 runs of 10,000 steps, shared among
        four coroutines or Tasks.""",
        [
            steps("pauses", "`co_pause` in coroutines"),
            steps("actors", "A hop to an actor, or back"),
            steps("locks", "Around a contended `NSLock`, three to a section"),
            steps("queues", "Around `sync` on a contended `DispatchQueue`, two to a call"),
        ],
    ),
]
