"""Compiles the native algorithms while a new installation is idle, so that no run has to."""

import fcntl
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import graphmill.algorithms.catalogue  # noqa: F401 (it declares every program, users' too)
from graphmill import kernel_cache

_LOWEST_PRIORITY = 19


@contextmanager
def precompiling() -> Iterator[None]:
    """Fill the cache in a child, for at most the length of the block. A full one starts none."""
    if kernel_cache.is_complete():
        yield
        return
    # A program that cannot be compiled says so in the run that needs it.
    command = [sys.executable, "-m", __name__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        os.setpriority(os.PRIO_PROCESS, child.pid, _LOWEST_PRIORITY)
        try:
            yield
        finally:
            child.kill()


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _compile() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with open(__file__, "rb") as lock:
        # Workers that share an installation take turns, where its file system has locks.
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
        kernel_cache.compile_all()


if __name__ == "__main__":
    _compile()
