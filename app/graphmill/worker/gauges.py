"""What a process is using just now, from Linux's /proc. Elsewhere, and once it has ended, zero."""

import os
from contextlib import suppress

_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
_TICKS = os.sysconf("SC_CLK_TCK")


def memory_bytes(pid: int) -> int:
    """Its own memory. Mapped files do not count, since the system can drop and reread them."""
    pages = _read(pid, "statm").split()
    return (int(pages[1]) - int(pages[2])) * _PAGE_BYTES if pages else 0


def cpu_seconds(pid: int) -> float:
    fields = _read(pid, "stat").rpartition(b")")[2].split()
    return sum(map(int, fields[11:13])) / _TICKS


def go_first_when_memory_runs_out() -> None:
    """Have the system end this process rather than the server."""
    with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")


def _read(pid: int, name: str) -> bytes:
    with suppress(OSError), open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
        return file.read(4096)
    return b""
