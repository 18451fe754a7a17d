"""Pipes and sockets."""
from harness.model import Row, Table, Trial, beside_go
from harness.servers import requests_a_second

TABLES: list[Table] = [
    Table(
        "Streams",
        """Go reads lines with a `bufio.Scanner` whose buffer is as large as ours. On two cores `wrk` fills one, and so
        sets the pace for either server.""",
        [
            beside_go("streams", "lines", "ns", "A line of about 55 bytes, as a string, from a pipe", threads=1),
            beside_go("streams", "short-lines", "ns", "The same, of about 6 bytes", threads=1),
            Row("http", "requests/s", "100 connections under `wrk`, with a coroutine for each",
                Trial("hello-server", "http", 1, runner=requests_a_second),
                [Trial("streams-go", "http", 1, runner=requests_a_second)]),
        ],
    ),
]
