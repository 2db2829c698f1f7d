"""Worker processes, commands run beside a server, and a look at the processes under one."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.driving import START_SECONDS, Server, eventually

COMMAND = [sys.executable, "-m", "graphmill"]


class Worker(Server):
    """`graphmill worker`, with a server's data and settings."""

    def __init__(self, server, name="worker", **settings):
        super().__init__(server.log.parent, **server.settings | {"run_slots": 1} | settings)
        self.log = server.log.with_name(f"{name}.log")

    def start(self):
        with self.log.open("a") as log:
            seen = log.tell()
            self.process = subprocess.Popen(
                [*COMMAND, "worker"], env=self.environment, stdout=log, stderr=log
            )

        def is_working():
            assert self.process.poll() is None, self.log.read_text()
            return b"is working" in self.log.read_bytes()[seen:]

        eventually(is_working, START_SECONDS)
        return self


def command(server, *arguments):
    """Run a command to its end, with a server's settings."""
    line = [*COMMAND, *map(str, arguments)]
    return subprocess.run(
        line, env=server.environment, capture_output=True, text=True, timeout=START_SECONDS
    )


def descendants(pid):
    found = []
    with suppress(OSError):
        for file in Path(f"/proc/{pid}/task").glob("*/children"):
            with suppress(OSError):
                for child in map(int, file.read_text().split()):
                    found += [child, *descendants(child)]
    return found


def run_processes(server):
    """A run's process leads a process group."""
    found = []
    for pid in descendants(server.process.pid):
        with suppress(ProcessLookupError):
            found += [pid] * (os.getpgid(pid) == pid)
    return found


def status(pid):
    """The state of a process or thread, and its parent. One that has ended is in state X."""
    with suppress(FileNotFoundError, ProcessLookupError):
        state, parent, *_ = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return state, int(parent)
    return "X", 0


def is_gone(pid):
    return status(pid)[0] in "XZ"


def is_stopped(pid):
    return all(status(thread)[0] in "TX" for thread in os.listdir(f"/proc/{pid}/task"))


def files_held(pid):
    """How many descriptors it has open and segment files mapped. Nothing, if it has ended."""
    with suppress(FileNotFoundError, ProcessLookupError):
        mapped = Path(f"/proc/{pid}/maps").read_text().count("/segments/")
        return mapped + len(os.listdir(f"/proc/{pid}/fd"))
    return 0
