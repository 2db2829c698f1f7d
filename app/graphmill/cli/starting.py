"""Lets a command that follows `graphmill serve &` wait until the server is up.

A server locks its data directory while it starts. The lock ends with the process, however it ends.
"""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from graphmill.cli.display import note

# A server that was launched along with the command needs this long to take its lock.
_LAUNCH_SECONDS = 2
_POLL_SECONDS = 0.1


@contextmanager
def starting(data_dir: Path) -> Iterator[Callable[[], None]]:
    """Gives the function to call once the server answers."""
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as held:
        # On a file system without locks the server starts all the same, and nobody waits for it.
        with suppress(OSError):
            held.enter_context(_locked(data_dir, fcntl.LOCK_SH))
        yield held.close


def await_start(data_dir: Path) -> None:
    """Returns once a server that is starting on this directory is up, or has failed."""
    deadline = time.monotonic() + _LAUNCH_SECONDS
    while not _is_starting(data_dir):
        if time.monotonic() > deadline:
            return
        time.sleep(_POLL_SECONDS)
    note("Waiting for the server to start. Its first start takes a minute or so.")
    while _is_starting(data_dir):
        time.sleep(_POLL_SECONDS)


def _is_starting(data_dir: Path) -> bool:
    try:
        with _locked(data_dir, fcntl.LOCK_EX | fcntl.LOCK_NB):
            return False
    except OSError as error:
        return isinstance(error, BlockingIOError)


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)
