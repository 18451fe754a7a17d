#!/usr/bin/env python3
"""Starts PostgreSQL and Redis on loopback, in scratch folders, for the tests and benchmarks of co_nonblocking.

As a program, `servers.py COMMAND...` runs the command with PGHOST, PGPORT and so on set for such a PostgreSQL.
Its exit status is 77 if PostgreSQL is not installed.
"""
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

STARTING_SECONDS: int = 120


class Missing(Exception):
    """The server is not installed."""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port: int = listener.getsockname()[1]
        return port


def make_certificate(folder: Path) -> tuple[Path, Path]:
    """A certificate for localhost that signs itself, and its key."""
    certificate, key = folder / "server.crt", folder / "server.key"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2",
         "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1", "-out", certificate,
         "-keyout", key], check=True, capture_output=True)
    return certificate, key


@contextmanager
def serving(command: list[str], folder: Path, is_ready: Callable[[str], bool], user: str | None = None,
            stop: int = signal.SIGKILL) -> Iterator[int]:
    """Yields the server's process id once its log says that it is ready."""
    log: Path = folder / "log"
    with log.open("w") as output:
        server = subprocess.Popen(command, cwd=folder, user=user, stdout=output, stderr=subprocess.STDOUT)
    try:
        limit: float = time.monotonic() + STARTING_SECONDS
        while not is_ready(log.read_text()):
            if server.poll() is not None or time.monotonic() > limit:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.02)
        yield server.pid
    finally:
        server.send_signal(stop)
        server.wait()


@contextmanager
def postgres() -> Iterator[dict[str, str]]:
    """Yields the variables that lead libpq to it. It takes a password, and TLS from those who ask."""
    found: list[Path] = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb: str | None = str(found[-1]) if found else shutil.which("initdb")
    if not initdb:
        raise Missing("PostgreSQL is not installed (the Debian package postgresql)")
    user: str | None = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(prefix="cokit-postgres-") as name:
        folder: Path = Path(name)
        certificate, key = make_certificate(folder)
        password: str = secrets.token_hex()
        (folder / "password").write_text(password)
        if user:
            for path in [folder, *folder.iterdir()]:
                shutil.chown(path, user)
        subprocess.run([initdb, "--no-sync", "--no-locale", "--username=cokit", "--auth=scram-sha-256",
                        "--pwfile=password", "data"], cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)
        port: int = free_port()
        settings: dict[str, object] = {
            "listen_addresses": "127.0.0.1", "port": port, "unix_socket_directories": "", "max_connections": 250,
            "fsync": "off", "ssl": "on", "ssl_cert_file": certificate, "ssl_key_file": key}
        command: list[str] = [str(Path(initdb).with_name("postgres")), "-D", "data"]
        command += [f"--{setting}={value}" for setting, value in settings.items()]
        with serving(command, folder, lambda log: "ready to accept connections" in log, user, signal.SIGQUIT):
            yield {"PGHOST": "127.0.0.1", "PGHOSTADDR": "127.0.0.1", "PGPORT": str(port), "PGUSER": "cokit",
                   "PGPASSWORD": password, "PGDATABASE": "postgres", "PGSSLMODE": "disable", "PGGSSENCMODE": "disable",
                   "PGSSLROOTCERT": str(certificate)}


@contextmanager
def redis() -> Iterator[dict[str, str]]:
    """Yields REDIS_PORT and REDIS_PID."""
    if not shutil.which("redis-server"):
        raise Missing("Redis is not installed (the Debian package redis-server)")
    with tempfile.TemporaryDirectory(prefix="cokit-redis-") as name:
        port: int = free_port()
        command: list[str] = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        with serving(command, Path(name), lambda log: "Ready to accept connections" in log) as process:
            yield {"REDIS_PORT": str(port), "REDIS_PID": str(process)}


def main() -> int:
    try:
        with postgres() as variables:
            return subprocess.run(sys.argv[1:], env=os.environ | variables).returncode
    except Missing as missing:
        print(missing, file=sys.stderr)
        return 77


if __name__ == "__main__":
    sys.exit(main())
