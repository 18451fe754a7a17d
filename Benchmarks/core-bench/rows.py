"""CoCore's rows. Those with peers other than Go take them from Benchmarks/Peers."""
import tempfile

from harness import servers
from harness.model import Row, Settings, Table, Trial, beside_go

# Other ways in which a peer can do the same work.
VARIANTS: dict[str, list[tuple[str, str]]] = {
    "spawn": [("boost", "spawn-eager"), ("swift", "spawn-eager"), ("kotlin", "spawn-eager")],
    "ask": [("swift", "ask-native")],
}


def ours(workload: str, threads: int = 1, divisor: int = 1) -> Trial:
    return Trial("core-bench", workload, threads, divisor)


def talk(name: str, unit: str, about: str, threads: tuple[int, ...] = (1, 2), go: str = "") -> list[Row]:
    """`go` names the workload that stands in where Go has no such call."""
    peers: list[tuple[str, str]] = [
        ("core-go", go or name), ("boost", name), ("swift", name), ("kotlin", name), *VARIANTS.get(name, [])
    ]
    return [
        Row(name, unit, about, ours(name, count), [Trial(program, workload, count) for program, workload in peers])
        for count in threads
    ]


def real_work(name: str, about: str, threads: tuple[int, ...] = (2,), most_runs: int | None = None) -> list[Row]:
    return [
        Row(name, "ms", about, ours(name, count), [Trial("core-go", name, count), Trial("swift-real", name, count)],
            most_runs=most_runs)
        for count in threads
    ]


def pinned(name: str, unit: str) -> Row:
    trial: Trial = ours(f"pinned-{name}", 2)
    return Row(trial.workload, unit, f"{name}, on `CoPool(threads:)`", trial, (), ours(name, 2), "balanced")


def among_a_million(name: str, about: str) -> Row:
    return Row(name, "ns", about, ours(name), (), ours(name, divisor=100), "among 10,000", most_runs=3)


def crossing(name: str, about: str) -> Row:
    return Row(name, "ns", about, ours(name), [Trial("core-go", "pingpong", 1)])


def async_on_a_pool(name: str, unit: str = "ns") -> Row:
    return Row(f"async-{name}", unit, name, Trial("swift-on-pool", name), (), Trial("swift", name), "on Swift's pool")


def watched(trial: Trial, settings: Settings) -> float:
    return servers.extra_cpu_percent(trial, settings, {"COKIT_WATCH": "50ms"})


def traced(trial: Trial, settings: Settings) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return servers.extra_cpu_percent(trial, settings, {"COKIT_TRACE": f"{folder}/trace.json"})


TALK: Table = Table(
    "Coroutines that only talk",
    """These do no work between their waits, so they show the runtime's own cost and nothing else. On two threads the
    pool may keep coroutines that talk to each other on one; split-pingpong, below, shows the cost when they are
    apart. Swift Concurrency has no channel, so its program brings its own.""",
    [
        *talk("generator", "ns", "A value from a body that yields ten million", (1,)),
        *talk("treewalk", "ns", "A node yielded by a recursive walk of 2²⁰ − 1", (1,)),
        *talk("pingpong", "ns", "A round trip over two unbuffered channels"),
        *talk("pipeline", "ns", "A value from one producer to one consumer, at capacity 128"),
        *talk("fanin", "ns", "The same, with four producers and four consumers"),
        *talk("select", "ns", "A value taken from whichever of four channels has one"),
        *talk("spawn", "ns", "`co_launch` and `join`, in waves of 1,000"),
        Row("spawn-map", "ns", "The same by `co_map`", ours("spawn-map", 2), [Trial("core-go", "spawn")]),
        *talk("skynet", "ms", "A whole tree of coroutines, ten to a node, with a million leaves"),
        *talk("skynet-eager", "ms", "The same with `co_launch_now`. Go has no such start", go="skynet"),
        *talk("ask", "ns", "A request to an actor, and its reply"),
        *talk("timeout", "ns", "A round trip under a deadline that does not fire"),
        *talk("mutex", "ns", "One of four coroutines locks, adds and unlocks"),
        *talk("mutex-held", "ns", "The same, with a yield while the lock is held"),
        *talk("broadcast", "ns", "A value sent to four subscribers. Go loops over four channels"),
        Row("resource", "ns", "A resource borrowed from a `CoResourcePool`, and given back", ours("resource")),
    ],
)

REAL_WORK: Table = Table(
    "Work that computes and blocks",
    "A lateness is the median of five rounds within one run.",
    [
        *real_work("stages", "Two stages that talk at first, and then compute in long steps"),
        *real_work("stages-fine", "The same, in short steps"),
        *real_work("skew", "Eight workers, of which a changing two have all the work"),
        *real_work("hog", "The worst lateness of a 1 ms timer, beside 300 ms of computing", (1, 2), most_runs=1),
        *real_work("blocked", "The same, beside a blocking call", (1, 2), most_runs=1),
        *(
            beside_go("core", "tail", "ms", "A server's 99th percentile, if 1% of requests compute for 20 ms", threads)
            for threads in (1, 2)
        ),
    ],
)

SCHEDULERS: Table = Table(
    "Other schedulers",
    "",
    [
        pinned("pingpong", "ns"),
        pinned("fanin", "ns"),
        pinned("spawn", "ns"),
        pinned("skynet", "ms"),
        Row("workers", "ms", "Eight coroutines that park first and then compute, on `CoPool(threads:)`",
            ours("pinned-workers", 2), (), ours("pinned-workers"), "on one thread"),
        Row("split-pingpong", "ns", "pingpong, with its two ends forced onto different threads",
            ours("split-pingpong"), (), ours("pingpong"), "on one thread"),
        Row("queue-pingpong", "ns", "pingpong on one serial `DispatchQueue`",
            ours("queue-pingpong"), (), ours("queue-callbacks"), "with two queues' callbacks"),
    ],
)

SCALE: Table = Table(
    "A million at once",
    "Memory includes page tables. Times are taken once everything exists.",
    [
        talk("parked", "bytes", "The memory of a waiting coroutine", (1,))[0]._replace(most_runs=1),
        Row("parked-small", "bytes", "The same, with 64 KiB stacks", ours("parked-small"), most_runs=1),
        Row("burst", "% of peak", "What is still resident a second after they end", ours("burst"), most_runs=1),
        among_a_million("scale-coroutines", "A wake among a million waiters"),
        among_a_million("scale-timers", "A deadline among a million sleepers"),
        among_a_million("scale-elements", "A send and a receive, on a channel that holds a million"),
    ],
)

CROSSINGS: Table = Table(
    "Between coroutines and async code",
    "Go has no such boundary. Its figure is pingpong's round trip, for scale.",
    [
        crossing("call-async", "`co_await` of an async function that does not suspend"),
        crossing("call-actor", "`co_await` of a free actor"),
        crossing("call-coroutine", "`co_enter` of a body that does not wait"),
        crossing("task-pingpong", "pingpong between a Task and a coroutine on one worker"),
    ],
)

DEFAULT_EXECUTOR: Table = Table(
    "Async code on a CoPool",
    """Swift Concurrency's program for the rows that only talk, unchanged, after `becomeDefaultExecutor()`. These
    measure the switch from one Task to another. A program that spends its time elsewhere gains little.""",
    [
        *map(async_on_a_pool, ["generator", "treewalk", "pingpong", "pipeline", "fanin", "spawn", "ask", "timeout"]),
        async_on_a_pool("skynet", "ms"),
        async_on_a_pool("ask-native")._replace(about="A call to a free actor"),
        async_on_a_pool("ask-native")._replace(
            name="async-ask-preferred", about="The same from a Task that only prefers the pool",
            ours=Trial("swift-on-pool", "ask-native", option="preferred"),
        ),
    ],
)

INSPECTION: Table = Table(
    "Looking inside",
    "The first two rows compare with a plain server that runs on the same core at the same time.",
    [
        Row("watch-http", "% more CPU", "A request, with `COKIT_WATCH` set",
            Trial("hello-server", "watch-http", 1, runner=watched)),
        Row("trace-http", "% more CPU", "A request, with `COKIT_TRACE` set",
            Trial("hello-server", "trace-http", 1, runner=traced)),
        Row("trace-event", "ns", "What tracing adds to an event, in bursts of 1,000 round trips", ours("trace-event")),
        Row("trace-flood", "ns", "The same with no rest, so that the writer sets the pace", ours("trace-flood")),
        Row("snapshot", "ms", "A snapshot of 100,000 coroutines", ours("snapshot")),
        Row("snapshot-pause", "ms", "The longest launch and join under their parent meanwhile", ours("snapshot-pause")),
    ],
)

TABLES: list[Table] = [TALK, REAL_WORK, SCHEDULERS, SCALE, CROSSINGS, DEFAULT_EXECUTOR, INSPECTION]
