"""The geometry of bar charts, in percent, so that they fit any width with no script."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from graphmill.console.addresses import to
from graphmill.console.wording import brief, duration, figure
from graphmill.query.distributions import Bin, Distribution, round_up
from graphmill.runs.history import Run

_TICKS = 6
_FEWEST_SLOTS = 12
# Counts are drawn by their logarithm when the largest is this many times the smallest.
_SKEW = 200


@dataclass(frozen=True)
class Bar:
    height: float
    title: str
    tick: str | None = None
    href: str | None = None
    tone: str = ""


@dataclass(frozen=True)
class Chart:
    """`levels` are the grid lines, each a height with its label."""

    bars: list[Bar]
    levels: list[tuple[float, str]]
    is_log: bool = False

    @property
    def slot(self) -> float:
        return 100 / max(len(self.bars), _FEWEST_SLOTS)


def histogram(found: Distribution) -> Chart:
    counts = [each.count for each in found.bins if each.count]
    most = max(counts, default=1)
    is_log = most > (10 if found.scale == "log" else _SKEW) * min(counts, default=1)
    if is_log:
        powers = math.ceil(math.log10(most))
        marks = [10**power for power in range(powers, -1, -math.ceil(powers / 4))]
    else:
        step = round_up(math.ceil(most / 2))
        marks = [2 * step, step]

    def height(count: int) -> float:
        share: float = math.log(3 * count, 3 * marks[0]) if is_log and count else count / marks[0]
        return 100 * share

    is_short = len(found.bins) <= _FEWEST_SLOTS and all(len(brief(b.low)) < 3 for b in found.bins)
    every = 1 if is_short else math.ceil(len(found.bins) / _TICKS)
    bars = [
        Bar(
            height(each.count),
            f"{_span(each)}: {each.count:,}",
            None if at % every else brief(each.low),
        )
        for at, each in enumerate(found.bins)
    ]
    return Chart(bars, [(height(mark), brief(mark)) for mark in marks], is_log)


def seconds_of(run: Run) -> float | None:
    if run.started_at is None or run.finished_at is None:
        return None
    return (run.finished_at - run.started_at).total_seconds()


def trend(runs: Sequence[Run]) -> Chart:
    """How long each run that computed took. They come newest first, and are drawn oldest first."""
    timed = [
        (run, seconds)
        for run in reversed(runs)
        if run.status in ("succeeded", "failed") and (seconds := seconds_of(run)) is not None
    ]
    top = round_up(math.ceil(500 * max([0.002, *(seconds for _, seconds in timed)]))) / 500
    bars = [
        Bar(
            100 * seconds / top,
            f"{run.created_at:%Y-%m-%d %H:%M} UTC: {run.status} in {duration(seconds)}",
            href=to("runs", run.id),
            tone=run.status,
        )
        for run, seconds in timed
    ]
    return Chart(bars, [(100, duration(top)), (50, duration(top / 2))])


def _span(bin: Bin) -> str:
    return figure(bin.low) if bin.low == bin.high else f"{figure(bin.low)} to {figure(bin.high)}"
