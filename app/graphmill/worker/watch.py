"""Follows one attempt in its child: its progress, its log, what it uses, and its limits."""

import time

from graphmill.catalog.models import RunRecord
from graphmill.jobs.spark import memory_remedy
from graphmill.runs.journal import add_lines, new_line
from graphmill.runs.limits import in_words, memory_limit, time_limit
from graphmill.settings import Settings
from graphmill.worker import gauges
from graphmill.worker.child import Child, Finish, Logged, Progress

_SAMPLE_SECONDS = 0.01


class Watch:
    """Made just before the child is given the run, so that what it holds already is not counted."""

    def __init__(self, child: Child, run: RunRecord, settings: Settings) -> None:
        self._child, self._remedy = child, memory_remedy(run)
        self._memory_limit = memory_limit(settings, run.definition)
        self._time_limit = time_limit(settings, run.definition)
        self._progress, self._stages = Progress("", 0), {""}
        self._lines: list[list[str]] = []
        self._started, self._seconds = time.monotonic(), 0.0
        self._idle_cpu = gauges.cpu_seconds(child.pid)
        self._idle_bytes = self._peak_bytes = gauges.memory_bytes(child.pid)

    def wait(self, seconds: float) -> Finish | None:
        """How the attempt has ended, if it does within this time."""
        deadline = time.monotonic() + seconds
        while True:
            news = self._child.news(_SAMPLE_SECONDS)
            if isinstance(news, Logged):
                self._lines.append(news.line)
            elif isinstance(news, Progress):
                if news.stage not in self._stages:
                    self._stages.add(news.stage)
                    self._lines.append(new_line(f"Stage: {news.stage}."))
                self._progress = news
            self._seconds = time.monotonic() - self._started
            held = news.memory_bytes if isinstance(news, (Progress, Finish)) else None
            self._peak_bytes = max(self._peak_bytes, held or gauges.memory_bytes(self._child.pid))
            if isinstance(news, Finish):
                return news
            if breach := self._breach():
                return Finish(error=breach)
            if time.monotonic() >= deadline:
                return None

    def report(self, run: RunRecord, finish: Finish | None = None) -> None:
        """Bring the run's record up to date."""
        run.stage, run.progress = self._progress.stage or None, self._progress.share
        run.usage = {
            "seconds": round(self._seconds, 4),
            "cpu_seconds": max(
                round(gauges.cpu_seconds(self._child.pid) - self._idle_cpu, 2),
                run.usage.get("cpu_seconds", 0),
            ),
            "peak_memory_bytes": self._peak_bytes - self._idle_bytes,
            "written_bytes": 0,
            **(finish.usage if finish else {}),
        }
        if self._lines:
            add_lines(run, self._lines)
            self._lines = []

    def _breach(self) -> str | None:
        memory, seconds = self._memory_limit, self._time_limit
        if (held := self._peak_bytes - self._idle_bytes) > memory.value:
            return (
                f"The run was stopped at {in_words(held)} of memory, past the "
                f"{in_words(memory.value)} that {memory.source} allows. {self._remedy}"
            )
        if self._seconds > seconds.value:
            return (
                f"The run was stopped after the {seconds.value:g} s that {seconds.source} allows. "
                "Raise that, or give the run less to do."
            )
        return None
