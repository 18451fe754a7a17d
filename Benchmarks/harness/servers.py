"""Loads HTTP servers with wrk. The checksum is that a server and wrk count the same requests."""
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from harness.model import Settings, Trial
from harness.programs import WATCHDOG_SECONDS, TrialFailed, number

CONNECTIONS: int = 100


class Server(NamedTuple):
    process: subprocess.Popen[str]
    port: int

    def cpu_nanoseconds(self) -> int:
        """Of all its threads."""
        threads: Path = Path(f"/proc/{self.process.pid}/task")
        return sum(int(file.read_text().split()[0]) for file in threads.glob("*/schedstat"))

    def load(self, settings: Settings, core: int | None = None) -> subprocess.Popen[str]:
        seconds: int = 1 if settings.is_smoke else 2
        return start(["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", f"http://127.0.0.1:{self.port}/"], core, {})

    def stop(self, load: str) -> float:
        """Returns how many requests it answered, which must agree with wrk's report."""
        self.process.terminate()
        served: float = number(r"^http \d+ (\S+) requests", output_of(self.process))
        received: float = number(r"(\d+) requests in", load)
        # Each connection may have one reply on its way when wrk stops.
        if "Socket errors" in load or "Non-2xx" in load or not 0 < received <= served <= received + CONNECTIONS:
            raise TrialFailed(f"the server answered {served:.0f} requests, and wrk says:\n{load}")
        return served


def requests_a_second(trial: Trial, settings: Settings) -> float:
    with serving(trial, settings, None, {}) as server:
        load: str = output_of(server.load(settings))
        server.stop(load)
    return number(r"^Requests/sec:\s*(\S+)", load)


def extra_cpu_percent(trial: Trial, settings: Settings, variables: dict[str, str]) -> float:
    """How much more CPU a request takes with `variables` set.

    The machine's speed moves by more than that from one second to the next. So the two servers run at the same time
    on one core, and their clients on another."""
    cores: list[int] = sorted(os.sched_getaffinity(0))
    with serving(trial, settings, cores[0], variables) as changed, serving(trial, settings, cores[0], {}) as plain:
        servers: list[Server] = [changed, plain]
        before: list[int] = [server.cpu_nanoseconds() for server in servers]
        loads: list[str] = [output_of(load) for load in [server.load(settings, cores[-1]) for server in servers]]
        costs: list[float] = [
            (server.cpu_nanoseconds() - earlier) / server.stop(load)
            for server, earlier, load in zip(servers, before, loads)
        ]
    return 100 * (costs[0] / costs[1] - 1)


@contextmanager
def serving(trial: Trial, settings: Settings, core: int | None, variables: dict[str, str]) -> Iterator[Server]:
    """CoKit's server takes THREADS PORT, and a peer takes its workload first."""
    port: int = free_port()
    workload: list[str] = [trial.workload] if trial.peer() else []
    with start([trial.executable(settings), *workload, str(trial.threads), str(port)], core, variables) as process:
        try:
            wait_until_listening(process, port)
            yield Server(process, port)
        finally:
            process.kill()


def start(command: list[str], core: int | None, variables: dict[str, str]) -> subprocess.Popen[str]:
    placement: list[str] = [] if core is None else ["taskset", "--cpu-list", str(core)]
    return subprocess.Popen(
        [*placement, *command], env=os.environ | variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def output_of(process: subprocess.Popen[str]) -> str:
    try:
        return process.communicate(timeout=WATCHDOG_SECONDS)[0]
    finally:
        process.kill()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until_listening(server: subprocess.Popen[str], port: int) -> None:
    deadline: float = time.monotonic() + WATCHDOG_SECONDS
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        if time.monotonic() > deadline:
            raise TrialFailed("the server did not start listening")
        time.sleep(0.02)
    raise TrialFailed(f"the server ended early: {server.communicate()[0].strip()}")
