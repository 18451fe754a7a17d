"""Runs one trial, and reads its figure. Each program verifies its own checksum."""
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import servers
from figures import WATCHDOG_SECONDS, TrialFailed, number
from rows import DROP_IN, LINE_READING, OURS, Trial

NOT_EXPRESSIBLE: int = 3


class Programs(NamedTuple):
    products: Path
    peers: Path
    shrink: int  # divides the work of CoKit's programs
    load_seconds: int

    def run(self, trial: Trial) -> float | None:
        """None if that program has no way to do the work."""
        try:
            return self.serve(trial) if trial.workload.endswith("http") else self.compute(trial)
        except (OSError, subprocess.SubprocessError) as error:
            raise TrialFailed(error) from error

    def compute(self, trial: Trial) -> float | None:
        ours: str = "lines-bench" if trial.workload in LINE_READING else "cokit-bench"
        product: str | None = {OURS: ours, DROP_IN: "dropin-bench"}.get(trial.program)
        arguments: list[str] = [trial.workload, str(trial.threads)]
        command: list[str] = [str(self.peers / trial.program), *arguments, *trial.option.split()]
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

    def serve(self, trial: Trial) -> float:
        program: list[str] = (
            [str(self.products / "hello-server")]
            if trial.program == OURS
            else [str(self.peers / trial.program), "http"]
        )
        command: list[str] = [*program, str(trial.threads)]
        if trial.workload == "http":
            return servers.requests_a_second(command, self.load_seconds)
        with tempfile.TemporaryDirectory() as folder:
            switches: dict[str, dict[str, str]] = {
                "watch-http": {"COKIT_WATCH": "50ms"}, "trace-http": {"COKIT_TRACE": f"{folder}/trace.json"}
            }
            return servers.extra_cpu_percent(command, switches[trial.workload], self.load_seconds)
