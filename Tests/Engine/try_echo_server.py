"""Tries the C example's echo server, whose command line is this script's arguments."""
import os
import signal
import socket
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

PATIENCE = 60


def check_echo(address, size):
    """Writes from another thread, so that a payload larger than the buffers makes the server wait to write."""
    payload = os.urandom(size)
    with socket.create_connection(address, PATIENCE) as client, ThreadPoolExecutor(1) as writer:
        sending = writer.submit(client.sendall, payload)
        assert client.makefile("rb").read(size) == payload
        sending.result()


with subprocess.Popen([*sys.argv[1:], "0"], stdout=subprocess.PIPE, text=True) as server:
    try:
        address = ("127.0.0.1", int(server.stdout.readline().rpartition(":")[2]))
        with socket.create_connection(address, PATIENCE) as idle:
            with socket.create_connection(address, PATIENCE) as rude:
                rude.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                rude.sendall(b"reset before the echo is read")
            with ThreadPoolExecutor(20) as clients:
                list(clients.map(lambda size: check_echo(address, size), [1, 100, 70_000] * 20 + [20_000_000]))
            server.send_signal(signal.SIGTERM)
            assert idle.recv(1) == b""
        assert server.communicate(timeout=PATIENCE)[0] == "stopped: ok\n" and server.returncode == 0
    finally:
        server.kill()
print("The echo server echoed, and stopped cleanly.")
