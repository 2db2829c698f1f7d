"""Anonymous memory of a process tree, from Linux's /proc. Mapped files do not count."""

import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

_INTERVAL_SECONDS = 0.025


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int

    def __add__(self, later: "Cost") -> "Cost":
        return Cost(self.seconds + later.seconds, max(self.peak_bytes, later.peak_bytes))


def anonymous_bytes(pid: int) -> int:
    """Pages that a forked child shares with its parent count twice, so this errs high."""
    folder = Path(f"/proc/{pid}")
    try:
        own = re.search(r"RssAnon:\s*(\d+) kB", (folder / "status").read_text())
        threads = list((folder / "task").iterdir())
    except OSError:  # the process has just ended
        return 0
    children = [child for thread in threads for child in _children(thread)]
    return (int(own[1]) * 1024 if own else 0) + sum(map(anonymous_bytes, children))


def _children(thread: Path) -> list[int]:
    try:
        return [int(child) for child in (thread / "children").read_text().split()]
    except OSError:  # the thread has just ended
        return []


def cost_of(work: Callable[[], object], pid: int, idle_bytes: int) -> Cost:
    """How long the work takes, and how far above idle the tree of `pid` rises meanwhile."""
    samples = [idle_bytes]
    finished = threading.Event()

    def sample() -> None:
        while not finished.wait(_INTERVAL_SECONDS):
            samples.append(anonymous_bytes(pid))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        start = time.perf_counter()
        work()
        seconds = time.perf_counter() - start
    finally:
        finished.set()
        sampler.join()
    samples.append(anonymous_bytes(pid))
    return Cost(seconds, max(samples) - idle_bytes)
