"""Each run's own log. It is part of the run's record, so every process can show it."""

import logging
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from graphmill.catalog.models import RunRecord, utc_now
from graphmill.logs import timestamp

MAX_LINES = 200
_MAX_LENGTH = 2000

_log = logging.getLogger(__name__)


class LogLine(BaseModel):
    time: datetime
    level: Literal["info", "warning", "error"]
    message: str


def new_line(message: str, level: int = logging.INFO) -> list[str]:
    """A line as it is stored."""
    name = "error" if level >= logging.ERROR else "warning" if level >= logging.WARNING else "info"
    return [timestamp(utc_now()), name, message[:_MAX_LENGTH].encode(errors="replace").decode()]


def add_lines(run: RunRecord, lines: Sequence[list[str]]) -> None:
    """A log that grows too long keeps its start and its end."""
    log, half = [*run.log, *lines], MAX_LINES // 2
    if len(log) > MAX_LINES:
        log[half : 1 - half] = [[log[half][0], "warning", "Lines are left out here."]]
    run.log = log


def note(run: RunRecord, message: str, level: int = logging.INFO, detail: str = "") -> None:
    """Add a line to the run's log and the process's. `detail` may quote data, so only the first
    has it: that one is within an erasure's reach."""
    add_lines(run, [new_line(f"{message} {detail}".rstrip(), level)])
    _log.log(level, message, extra=log_fields(run))


def log_fields(run: RunRecord) -> dict[str, Any]:
    return {"run_id": run.id, "kind": run.kind, "job": run.job, "table": run.table}
