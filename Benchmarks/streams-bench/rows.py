"""Files, pipes, sockets and TLS."""
from harness.model import Row, Table, Trial, beside_go
from harness.servers import requests_a_second

TABLES: list[Table] = [
    Table(
        "Streams",
        """Go's `bufio.Scanner` has a buffer as large as ours, and its `bufio.Writer` the default 4 KiB. Both ends
        of each connection are in one process, on loopback. On two cores `wrk` fills one, and so sets the pace for
        either server.""",
        [
            beside_go("streams", "lines", "ns", "A line of about 55 bytes, as a string, from a pipe", threads=1),
            beside_go("streams", "short-lines", "ns", "The same, of about 6 bytes", threads=1),
            beside_go("streams", "file-lines", "ns", "A line of about 55 bytes from a cached file, by `co_lines`"),
            beside_go("streams", "short-file-lines", "ns", "The same, of about 6 bytes"),
            beside_go("streams", "writer-file", "ns", "A line of about 55 bytes through `CoWriter`, to a file"),
            beside_go("streams", "writer-socket", "ns", "The same, to a TCP connection"),
            beside_go("streams", "writer-file-64k", "ns", "To a file, with Go's buffer raised to our 64 KiB"),
            beside_go("streams", "writer-socket-64k", "ns", "The same, to a TCP connection"),
            beside_go("streams", "connections", "ns", "Connect, accept, send a byte and close, one at a time"),
            beside_go("streams", "echo-lines", "ns", "A line there and back, on 32 connections"),
            beside_go("streams", "run-echo", "ns", "Run `echo` and gather its output"),
            Row("http", "requests/s", "100 connections under `wrk`, with a coroutine for each",
                Trial("hello-server", "http", 1, runner=requests_a_second),
                [Trial("streams-go", "http", 1, runner=requests_a_second)]),
        ],
    ),
    Table(
        "TLS",
        """CoTLS on the system's OpenSSL, beside `crypto/tls`: TLS 1.3 with a P-256 certificate and no resumption. Each
        chooses its own cipher. Both agree on keys by X25519: Go's default does more work, and OpenSSL's
        configuration file is ignored.""",
        [
            beside_go("streams", "tls-bulk", "ns", "1 KiB, sent in writes of 64 KiB"),
            beside_go("streams", "tls-lines", "ns", "A line there and back, on 32 connections"),
            beside_go("streams", "tls-handshakes", "ns", "Connect, shake hands, send a byte and close, one at a time"),
        ],
    ),
]
