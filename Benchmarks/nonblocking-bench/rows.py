"""Blocking C libraries inside co_nonblocking."""
import runpy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.model import Row, Settings, Table, Trial, Unavailable

SERVERS: dict[str, Any] = runpy.run_path(str(Path(__file__).resolve().parents[2] / "Tests/Nonblocking/servers.py"))


@contextmanager
def SETUP(settings: Settings) -> Iterator[dict[str, str]]:
    try:
        with SERVERS["postgres"]() as postgres, SERVERS["redis"]() as redis:
            yield postgres | redis
    except SERVERS["Missing"] as missing:
        raise Unavailable(missing) from None


def ours(workload: str) -> Trial:
    return Trial("nonblocking-bench", workload)


POSTGRES: str = "200 libpq clients, each repeating a query of 50 ms"
HIREDIS: str = "The client's CPU for a `PING`, with 500 hiredis clients"

TABLES: list[Table] = [
    Table(
        "Blocking C libraries",
        """Each request is one call of the library's blocking function, in a `co_nonblocking` of its own. The servers
        run on the same cores. "By hand" is libpq's asynchronous interface, driven by `co_wait`. Go calls hiredis
        through cgo. The last two rows are what linking CoNonblocking costs a call outside any scope.""",
        [
            Row("postgres", "requests/s", POSTGRES, ours("postgres"),
                baseline=ours("postgres-by-hand"), baseline_name="by hand", most_runs=3),
            Row("postgres", "requests/s", POSTGRES, ours("postgres"),
                baseline=ours("postgres-on-blocking-threads"), baseline_name="in `co_blocking`", most_runs=3),
            Row("hiredis", "ns", HIREDIS, ours("hiredis"), [Trial("nonblocking-go", "hiredis")],
                baseline=ours("hiredis-on-threads"), baseline_name="on a thread each"),
            Row("hiredis", "ns", HIREDIS, ours("hiredis"),
                baseline=ours("hiredis-on-blocking-threads"), baseline_name="in `co_blocking`"),
            Row("blocked-reads", "MB", "The process's peak memory, with 10,000 calls of `read` waiting at once",
                ours("blocked-reads")),
            Row("outside-lock", "ns", "Locking or unlocking a pthread mutex", ours("outside-lock"),
                baseline=ours("libc-lock"), baseline_name="libc's own"),
            Row("outside-read", "ns", "A `read` of one byte from /dev/zero", ours("outside-read"),
                baseline=ours("libc-read"), baseline_name="libc's own"),
        ],
    ),
]
