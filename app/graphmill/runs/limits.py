"""How much memory and time a run may take."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import Field

from graphmill.inputs import Count, Input
from graphmill.settings import Settings

_HOST_SHARE = 0.8


class Limits(Input):
    """They can tighten the instance's limits, but never loosen them."""

    memory_mb: Count | None = Field(None, description="The most memory that a run may take.")
    seconds: Count | None = Field(None, description="How long a run may take.")


@dataclass(frozen=True)
class Limit:
    """`source` names what sets it, which is what to change."""

    value: float
    source: str


def memory_limit(
    settings: Settings, definition: dict[str, Any], worker: int | None = None
) -> Limit:
    """In bytes, on a worker with so many for its runs, or else on this one."""
    in_mb = {
        "the job's limits.memory_mb": (definition.get("limits") or {}).get("memory_mb"),
        "GRAPHMILL_RUN_MEMORY_LIMIT_MB": settings.run_memory_limit_mb,
    }
    host = "GRAPHMILL_MEMORY_GB" if settings.memory_gb else "the worker's memory"
    in_bytes = {source: mb and mb * 2**20 for source, mb in in_mb.items()}
    return _tightest(in_bytes | {host: worker or memory_for_runs(settings)})


def rough_estimate(settings: Settings, guess: float) -> int:
    """For a guess that is good enough to make a run wait its turn, but not to refuse it."""
    return int(min(guess, memory_limit(settings, {}).value))


def time_limit(settings: Settings, definition: dict[str, Any]) -> Limit:
    """In seconds."""
    return _tightest(
        {
            "the job's limits.seconds": (definition.get("limits") or {}).get("seconds"),
            "GRAPHMILL_RUN_TIME_LIMIT_SECONDS": settings.run_time_limit_seconds,
        }
    )


def memory_for_runs(settings: Settings) -> int:
    """The bytes that all the runs on this host may take together."""
    return int(settings.memory_gb * 2**30 if settings.memory_gb else _HOST_SHARE * _host_memory())


def in_words(size: float) -> str:
    return f"{size / 2**30:,.1f} GB" if size >= 10 * 2**30 else f"{size / 2**20:,.0f} MB"


def _tightest(limits: dict[str, Any]) -> Limit:
    return Limit(*min((value, source) for source, value in limits.items() if value))


@cache
def _host_memory() -> int:
    """The machine's memory, or the least that a control group of this process allows."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    files = {"": "memory.max", "memory": "memory.limit_in_bytes"}
    with suppress(FileNotFoundError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, name = line.split(":", 2)
            own = PurePosixPath(name.lstrip("/"))
            for group in (own, *own.parents) if controller in files else ():
                with suppress(OSError, ValueError):
                    file = Path("/sys/fs/cgroup", controller, group, files[controller])
                    sizes.append(int(file.read_text()))
    return min(sizes)
