"""Runs one trial, and reads its figure. Each program verifies its own checksum."""
import os
import re
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from rows import DROP_IN, LINE_READING, OURS, Trial

NOT_EXPRESSIBLE: int = 3
WATCHDOG_SECONDS: int = 120
CONNECTIONS: int = 100


class TrialFailed(Exception):
    pass


class Programs(NamedTuple):
    products: Path
    peers: Path
    shrink: int  # divides the work of CoKit's programs
    load_seconds: int

    def run(self, trial: Trial) -> float | None:
        """None if that program has no way to do the work."""
        try:
            if not trial.workload.endswith("http"):
                return self.compute(trial)
            with tempfile.TemporaryDirectory() as folder:
                switches: dict[str, dict[str, str]] = {
                    "watch-http": {"COKIT_WATCH": "50ms"}, "trace-http": {"COKIT_TRACE": f"{folder}/trace.json"}
                }
                return self.serve(trial, switches.get(trial.workload, {}))
        except (OSError, subprocess.SubprocessError) as error:
            raise TrialFailed(error) from error

    def compute(self, trial: Trial) -> float | None:
        ours: str = "lines-bench" if trial.workload in LINE_READING else "cokit-bench"
        product: str | None = {OURS: ours, DROP_IN: "dropin-bench"}.get(trial.program)
        arguments: list[str] = [trial.workload, str(trial.threads)]
        command: list[str] = [str(self.peers / trial.program), *arguments]
        if product:
            command = [str(self.products / product), *arguments, str(trial.divisor * self.shrink)]
        result: subprocess.CompletedProcess[str] = subprocess.run(
            command, capture_output=True, text=True, timeout=WATCHDOG_SECONDS
        )
        if result.returncode == NOT_EXPRESSIBLE and not product:
            return None
        if result.returncode != 0:
            raise TrialFailed(f"exit status {result.returncode}: {result.stderr.strip()}")
        return number(rf"^{trial.workload} \d+ (\S+)", result.stdout)

    def serve(self, trial: Trial, variables: dict[str, str]) -> float:
        """Requests a second under wrk. The checksum is that the server and wrk count the same requests."""
        port: int = free_port()
        program: list[str] = (
            [str(self.products / "hello-server")]
            if trial.program == OURS
            else [str(self.peers / trial.program), "http"]
        )
        with subprocess.Popen(
            [*program, str(trial.threads), str(port)],
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as server:
            try:
                wait_until_listening(server, port)
                load: str = subprocess.check_output(
                    ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{self.load_seconds}s", f"http://127.0.0.1:{port}/"],
                    text=True,
                    timeout=WATCHDOG_SECONDS,
                )
                server.terminate()
                farewell: str = server.communicate(timeout=WATCHDOG_SECONDS)[0]
            finally:
                server.kill()
        served: float = number(r"^http \d+ (\S+) requests", farewell)
        received: float = number(r"(\d+) requests in", load)
        # Each connection may have one reply on its way when wrk stops.
        if "Socket errors" in load or "Non-2xx" in load or not 0 < received <= served <= received + CONNECTIONS:
            raise TrialFailed(f"the server answered {served:.0f} requests, and wrk says:\n{load}")
        return number(r"^Requests/sec:\s*(\S+)", load)


def number(pattern: str, output: str) -> float:
    match: re.Match[str] | None = re.search(pattern, output, re.MULTILINE)
    if not match:
        raise TrialFailed(f"no figure in its output: {output!r}")
    return float(match[1])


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
