"""When a schedule fires."""

import re
from datetime import datetime, timedelta, timezone
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from apscheduler.triggers.cron import CronTrigger
from pydantic import Field, StrictStr, root_validator, validator

from graphmill.catalog.models import utc_now
from graphmill.errors import choices, quoted
from graphmill.inputs import Count, Input
from graphmill.jobs.crontab import crontab_trigger

_TIME = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9]))?")
_SECOND, _DAY = timedelta(seconds=1), timedelta(days=1)
_zone_names = cache(available_timezones)


class Schedule(Input):
    """Either `daily_at` or `cron`, in wall-clock time."""

    daily_at: StrictStr | None = Field(None, description="A 24-hour time.", example="02:30")
    cron: str | None = Field(None, max_length=1000, description="As in crontab(5).")
    timezone: StrictStr = Field("UTC", description="An IANA zone.", example="Asia/Shanghai")

    @validator("timezone")
    def _known_zone(cls, name: str) -> str:  # noqa: B902
        if name != "UTC" and name not in _zone_names():
            raise ValueError(f"{quoted(name)} is no time zone. {choices(name, _zone_names())}")
        return name

    @root_validator(skip_on_failure=True)
    def _fires(cls, fields: dict[str, Any]) -> dict[str, Any]:  # noqa: B902
        _trigger(fields["daily_at"], fields["cron"])
        return fields

    def next_after(self, moment: datetime) -> datetime:
        """The first time, in UTC, that is later than `moment`.

        APScheduler 3.8 loses a day after a spring change of the clocks, so it is asked only for
        wall-clock times. With `fold=0`, a skipped one comes later and a repeated one comes first.
        """
        trigger, zone = _trigger(self.daily_at, self.cron), ZoneInfo(self.timezone)
        moment = moment.astimezone(timezone.utc)

        def offsets_near(time: datetime) -> list[timedelta]:
            near = (time - _DAY, time, time + _DAY)
            return [each.astimezone(zone).utcoffset() or timedelta() for each in near]

        # Near a change, later wall-clock times can be earlier moments, so several are tried.
        wall, best = moment.replace(microsecond=0) + min(offsets_near(moment)), None
        while best is None or wall < best + max(offsets_near(best)):
            wall = trigger.get_next_fire_time(None, wall + _SECOND)
            time = wall.replace(tzinfo=zone, fold=0).astimezone(timezone.utc)
            if time > moment and (best is None or time < best):
                best = time
        assert best is not None
        return best


class SchedulePreview(Input):
    schedule: Schedule
    after: datetime | None = Field(None, description="By default now; without a zone, UTC.")
    count: Count = Field(5, description="How many times to give, up to 100.")

    @validator("after")
    def _in_range(cls, after: datetime | None) -> datetime | None:  # noqa: B902
        if after is not None and not 1970 <= after.year <= 2999:
            raise ValueError("give a time from 1970 to 2999")
        return after and (after if after.tzinfo else after.replace(tzinfo=timezone.utc))

    @validator("count")
    def _few(cls, count: int) -> int:  # noqa: B902
        if count > 100:
            raise ValueError("ask for up to 100 times")
        return count

    def times(self) -> list[datetime]:
        times = [self.after or utc_now()]
        for _ in range(self.count):
            times.append(self.schedule.next_after(times[-1]))
        return times[1:]


def _trigger(daily_at: str | None, cron: str | None) -> Any:
    if cron is not None and daily_at is None:
        return crontab_trigger(cron)
    if daily_at is None or cron is not None:
        raise ValueError("give either daily_at or cron")
    match = _TIME.fullmatch(daily_at)
    if match is None:
        raise ValueError(f"daily_at {quoted(daily_at)} is not a 24-hour time such as '02:30'")
    hour, minute, second = map(int, match.groups("0"))
    return CronTrigger(hour=hour, minute=minute, second=second, timezone="UTC")
