"""Running a server as a child process on a free loopback port."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx

from benchmarks.errors import BenchmarkError

HOST = "127.0.0.1"
_START_SECONDS = 300  # a first start compiles kernels


@dataclass(frozen=True)
class Server:
    pid: int
    port: int

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"


@contextmanager
def serve(module: str, arguments: list[str], environment: dict[str, str]) -> Iterator[Server]:
    """Run `python -m MODULE ARGUMENTS PORT` from when /healthz answers until the block ends."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    # A stray GRAPHMILL_DATABASE_URL would point the benchmark at someone's real catalog.
    inherited = {name: text for name, text in os.environ.items() if "GRAPHMILL_" not in name}
    with tempfile.TemporaryFile("a+") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", module, *arguments, str(port)],
            env=inherited | environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            server = Server(process.pid, port)
            _await_health(process, server)
            yield server
        except (BenchmarkError, httpx.HTTPError, ConnectionError) as error:
            log.seek(0)
            raise BenchmarkError(f"{error}\nThe log of {module} ends:\n{log.read()[-4000:]}")
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _await_health(process: subprocess.Popen, server: Server) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(f"{server.url}/healthz", trust_env=False).status_code == 200:
                return
        time.sleep(0.1)
    raise BenchmarkError("The server did not become ready.")
