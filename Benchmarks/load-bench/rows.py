"""More work than CPUs, and a machine that is shared."""
from harness.model import Row, Table, Trial, beside_go

TALK: dict[str, str] = {
    "pingpong": "ns", "pipeline": "ns", "fanin": "ns", "select": "ns", "ask": "ns", "timeout": "ns", "mutex": "ns",
    "broadcast": "ns", "spawn": "ns", "skynet": "ms",
}


def ours(name: str) -> Trial:
    return Trial("load-bench", name)


def unsettled(name: str, how: str, about: str, threads: int, busy_processes: int) -> Row:
    trial: Trial = Trial("core-bench", name, threads, busy_processes=busy_processes)
    return Row(f"{name}-{how}", TALK[name], about, trial, (), Trial("core-bench", name, 1), "on one thread, alone",
               most_runs=3, summary=max)


TABLES: list[Table] = [
    Table(
        "Under load",
        """A share is the number of requests that one client gets through once all the clients exist. The figure is the
        largest over the smallest.""",
        [
            Row("siblings", "ms", "Five million values between two siblings, beside a busy process; the worst run",
                Trial("load-bench", "siblings", busy_processes=1), [Trial("load-go", "siblings", busy_processes=1)],
                Trial("load-bench", "siblings", 1), "on one thread, alone", summary=max),
            beside_go("load", "fork-join", "µs", "`co_map` over four computations of about 50 µs, again and again"),
            beside_go("load", "timer-behind", "ms",
                      "The worst lateness of a 1 ms timer, beside 100 computations of 30 ms")._replace(most_runs=3),
            Row("computing-at-once", "computations", "The most of those that have a thread at one time",
                ours("computing-at-once"), most_runs=1),
            beside_go("load", "launch-shares", "times", "The shares of 500 clients that each loop on `co_async`"),
            Row("task-shares", "times", "The same for 5,000 that loop on `Task { }`, with the pool as default executor",
                ours("task-shares"), most_runs=3),
            Row("priority", "ms", "The worst wait of a high-priority Task behind 1,000 background ones of 1 ms",
                ours("priority"), (), ours("priority-native"), "on Swift's pool"),
        ],
    ),
    Table(
        "Talk on a shared machine",
        "These are the rows that only talk, again. Each figure is the worst of its runs.",
        [
            *(unsettled(name, "busy", "Beside a process that keeps one core busy", 2, 1) for name in TALK),
            *(unsettled(name, "crowded", "With 16 workers", 16, 0) for name in TALK),
        ],
    ),
]
