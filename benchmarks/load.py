"""HTTP load from wrk, which is light enough to leave the server as the bottleneck."""

import json
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx

from benchmarks.errors import BenchmarkError

SECONDS = 2


@dataclass(frozen=True)
class Request:
    """A GET, or a POST where there is a body."""

    path: str
    body: object = None

    @property
    def method(self) -> str:
        return "GET" if self.body is None else "POST"


@dataclass(frozen=True)
class Load:
    per_second: float
    median_ms: float
    p99_ms: float
    errors: int


@dataclass(frozen=True)
class Target:
    url: str
    headers: dict[str, str] = field(default_factory=dict)

    def ask(self, request: Request) -> Any:
        url, body = self.url + request.path, request.body
        answer = httpx.request(
            request.method, url, json=body, headers=self.headers, trust_env=False
        )
        if answer.status_code != 200:
            raise BenchmarkError(f"{request.path} answered {answer.status_code}: {answer.text}")
        return answer.json()

    def load(
        self,
        requests: Sequence[Request],
        connections: int,
        meanwhile: Callable[[], object] = lambda: time.sleep(SECONDS),
    ) -> Load:
        """Send the requests round and round for as long as `meanwhile` takes."""
        if not shutil.which("wrk"):
            raise BenchmarkError("Lookups need the load generator wrk: apt-get install wrk")
        command = ["wrk", "--threads=1", f"--connections={connections}", "--duration=1h"]
        command += ["--timeout=10s", f"--script={Path(__file__).with_name('load.lua')}"]
        for name, value in {"Content-Type": "application/json", **self.headers}.items():
            command += ["--header", f"{name}: {value}"]
        with tempfile.NamedTemporaryFile("w") as file:
            for request in requests:
                body = "" if request.body is None else json.dumps(request.body)
                file.write(f"{request.method}\t{request.path}\t{body}\n")
            file.flush()
            command += [self.url, "--", file.name]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
                try:
                    meanwhile()
                finally:
                    wrk.send_signal(signal.SIGINT)  # wrk's cue to stop and report
                output = wrk.communicate()[0]
        if wrk.returncode:
            raise BenchmarkError(f"wrk ended with status {wrk.returncode}: {output}")
        return Load(**json.loads(output.splitlines()[-1]))


def faults(loads: Sequence[Load]) -> list[str]:
    """A verdict for the answer check, if any request failed."""
    errors = sum(load.errors for load in loads)
    return [f"{errors:,} requests failed"] if errors else []
