"""The calls that programs make all day."""
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.model import Row, Settings, Table, Trial, beside_go
from harness.servers import serving

WORDS: list[str] = "let var func return guard else count index value result buffer = { } ( ) 0 1 self try".split()


def make_tree(root: Path, folders: int) -> dict[str, str]:
    """Writes source-like files, in the order of a walk. The checksum weighs each match's length by its place."""
    chance: random.Random = random.Random(1)
    stock: list[str] = [
        " " * 4 * chance.randrange(4) + " ".join(chance.choices(WORDS, k=chance.randrange(16))) for _ in range(1000)
    ]
    stock[0] += " needle"
    matches: list[str] = []
    for number in range(folders):
        folder: Path = root / f"module{number // 10:02}" / f"part{number % 10}"
        folder.mkdir(parents=True)
        for file in (folder / f"Source{index:02}.swift" for index in range(15)):
            lines: list[str] = chance.choices(stock, k=chance.randrange(10, 300))
            file.write_text("\n".join(lines) + "\n")
            matches += [f"{file}:{place}:{line}" for place, line in enumerate(lines, 1) if "needle" in line]
    return {
        "EVERYDAY_TREE": str(root),
        "EVERYDAY_ENTRIES": str(len(list(root.rglob("*")))),
        "EVERYDAY_CHECKSUM": str(sum(place * len(match) for place, match in enumerate(matches, 1))),
    }


@contextmanager
def SETUP(settings: Settings) -> Iterator[dict[str, str]]:
    with (
        tempfile.TemporaryDirectory() as disk,
        tempfile.TemporaryDirectory(dir="/dev/shm") as memory,
        serving(Trial("hello-server", "http", 1), settings, None, {}) as server,
    ):
        Path(disk, "small").write_bytes(bytes(3000))
        yield make_tree(Path(disk, "tree"), 10 if settings.is_smoke else 200) | {
            "EVERYDAY_FILE": f"{disk}/small",
            "EVERYDAY_MEMORY_FILE": f"{memory}/small",
            "EVERYDAY_URL": f"http://127.0.0.1:{server.port}/",
        }


def call(name: str, about: str) -> Row:
    return beside_go("everyday", name, "ns", about)


def wrapper(name: str, about: str) -> Row:
    foundation: Trial = Trial("everyday-bench", f"foundation-{name}")
    return call(name, about)._replace(baseline=foundation, baseline_name="Foundation")


TABLES: list[Table] = [
    Table(
        "Everyday calls",
        """Files are in the page cache. "Foundation" is the blocking call that the wrapper stands for, made from the
        same coroutine. Both HTTP clients ask one `hello-server` on the same machine, and keep their connections. The
        search reads 3,000 files of about 5 KB, 16 at a time, and compares bytes with `strstr` or Go's
        `Contains`. It splits only the files that have a match.""",
        [
            call("async-await", "`co_async { }.await()`, one at a time"),
            wrapper("read-file", "Read a file of 3 KB"),
            call("read-files", "The same, 32 at a time"),
            wrapper("write-file", "Write one, on tmpfs"),
            wrapper("file-exists", "`co_fileExists`"),
            wrapper("walk", "An entry of a directory walk"),
            wrapper("attributes", "`co_attributesOfItem`, against `os.Lstat`"),
            wrapper("json-decode", "Decode 100 bytes of JSON"),
            wrapper("json-encode", "Encode them"),
            call("http-get", "An HTTP GET on loopback, one at a time"),
            call("http-gets", "The same, 32 at a time"),
            call("read-lock", "A read lock, among 8 coroutines"),
            call("permit", "A permit of 4, among 16 coroutines that yield"),
            call("string-channel", "A new string through a channel of 64"),
            call("sleepers", "One of 100,000 coroutines that sleep 20 ms"),
            beside_go("everyday", "search", "ms", "A parallel search of a source tree, with ordered output"),
            beside_go("everyday", "search-lines", "ms", "The same, reading every file line by line"),
        ],
    ),
]
