"""crontab(5) expressions as APScheduler triggers over plain wall-clock time.

APScheduler 3.8's own `from_crontab` counts Monday as 0, rejects 7 and `@daily`, and ANDs the day of
the month with the day of the week, so the fields are expanded here.
"""

import calendar
import re
from dataclasses import dataclass
from functools import lru_cache

from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger

from graphmill.errors import quoted

_DAYS = "sun mon tue wed thu fri sat".split()
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_PART = re.compile(r"(?:\*|(\w{1,3})(?:-(\w{1,3}))?)(?:/([1-9][0-9]?))?", re.ASCII)
_LEAP_YEAR = 2020


@dataclass(frozen=True)
class _Field:
    title: str
    low: int
    high: int
    names: tuple[str, ...] = ()

    def expand(self, text: str) -> list[int]:
        values: set[int] = set()
        for part in text.split(","):
            match = _PART.fullmatch(part)
            if match is None:
                raise ValueError(f"{quoted(part)} is not a {self.title}, a range or '*'")
            first, last, step = match.groups()
            start = self._value(first) if first else self.low
            stop = self._value(last) if last else start if first and not step else self.high
            if last == "sun" and start:
                stop = self.high
            if stop < start:
                raise ValueError(f"the range {quoted(part)} runs backwards; write it as two")
            values.update(range(start, stop + 1, int(step or 1)))
        return sorted(values)

    def _value(self, text: str) -> int:
        if text in self.names:
            return self.low + self.names.index(text)
        if not text.isdigit() or not self.low <= int(text) <= self.high:
            raise ValueError(f"{quoted(text)} is not a {self.title} from {self.low} to {self.high}")
        return int(text)


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of the month", 1, 31),
    _Field("month", 1, 12, tuple(_MONTHS)),
    _Field("day of the week", 0, 7, tuple(_DAYS)),
)


@lru_cache(1024)
def crontab_trigger(expression: str) -> BaseTrigger:
    """Its times are wall-clock times that are merely marked UTC. Raises `ValueError`."""
    texts = _NICKNAMES.get(text := expression.strip().lower(), text).split()
    if len(texts) != len(_FIELDS):
        raise ValueError(
            f"{quoted(expression)} is not five fields: minute, hour, day of the month, month and "
            "day of the week, such as '30 2 * * *'"
        )
    minutes, hours, days, months, weekdays = (f.expand(text) for f, text in zip(_FIELDS, texts))
    times = {"minute": _listed(minutes), "hour": _listed(hours), "month": _listed(months)}
    by_date = {"day": _listed(days)}
    by_weekday = {"day_of_week": ",".join({_DAYS[day % 7] for day in weekdays})}
    date_exists = days[0] <= max(calendar.monthrange(_LEAP_YEAR, month)[1] for month in months)
    if texts[2].startswith("*") or texts[4].startswith("*"):
        choices = [by_date | by_weekday] if date_exists else []
    else:
        choices = [by_date, by_weekday] if date_exists else [by_weekday]
    if not choices:
        raise ValueError(f"{quoted(expression)} never fires, since its months have no such day")
    return OrTrigger([CronTrigger(**times, **choice, timezone="UTC") for choice in choices])


def _listed(values: list[int]) -> str:
    return ",".join(map(str, values))
