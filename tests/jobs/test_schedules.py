import random
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from graphmill.jobs.schedules import Schedule, SchedulePreview


def times(after, count, **schedule):
    found = SchedulePreview(schedule=schedule, after=after, count=count).times()
    return [time.strftime("%m-%d %H:%M") for time in found]


def test_a_time_that_the_clock_skips_fires_an_hour_later():
    found = times("2022-03-26T00:00Z", 3, daily_at="02:30", timezone="Europe/Berlin")
    assert found == ["03-26 01:30", "03-27 01:30", "03-28 00:30"]


def test_a_time_that_comes_twice_fires_the_first_time():
    found = times("2022-10-29T00:00Z", 3, daily_at="02:30", timezone="Europe/Berlin")
    assert found == ["10-29 00:30", "10-30 00:30", "10-31 01:30"]


def test_the_day_after_the_clocks_go_forward_is_not_lost():
    found = times("2022-03-13T00:00Z", 3, cron="0 0 * * *", timezone="America/New_York")
    assert found == ["03-13 05:00", "03-14 04:00", "03-15 04:00"]


@pytest.mark.parametrize(
    "cron, days",
    [
        ("0 0 * * 0", ["07-03", "07-10", "07-17"]),
        ("0 0 * * 7", ["07-03", "07-10", "07-17"]),
        ("0 0 * * FRI-SUN", ["07-02", "07-03", "07-08"]),
        ("0 0 5 * 1", ["07-04", "07-05", "07-11"]),
        ("0 0 */2 * 1", ["07-11", "07-25", "08-01"]),
        ("0 0 31 feb,sep mon", ["09-05", "09-12", "09-19"]),
        ("@monthly", ["08-01", "09-01", "10-01"]),
    ],
)
def test_cron_follows_crontab(cron, days):
    assert times("2022-07-01T00:00Z", 3, cron=cron) == [f"{day} 00:00" for day in days]


@pytest.mark.parametrize(
    "schedule, cause",
    [
        ({}, "either daily_at or cron"),
        ({"daily_at": "1:00", "cron": "@daily"}, "either daily_at or cron"),
        ({"cron": "0 0 30 2 *"}, "never fires"),
        ({"cron": "0 0 * *"}, "five fields"),
        ({"cron": "60 0 * * *"}, "minute from 0 to 59"),
        ({"cron": "*/0 0 * * *"}, "not a minute"),
        ({"cron": "0 22-2 * * *"}, "backwards"),
        ({"daily_at": "2:30", "timezone": "Asia/Shangai"}, "Asia/Shanghai"),
        ({"daily_at": "2:30", "timezone": "../../etc"}, "no time zone"),
    ],
)
def test_a_bad_schedule_names_its_cause(schedule, cause):
    with pytest.raises(ValidationError, match=cause):
        Schedule(**schedule)


@pytest.mark.parametrize(
    "zone, change",
    [
        ("Europe/Berlin", "2022-03-27T01:00"),
        ("Europe/Berlin", "2022-10-30T01:00"),
        ("America/Santiago", "2021-09-05T04:00"),
        ("Australia/Lord_Howe", "2022-10-01T15:30"),
        ("Pacific/Apia", "2011-12-30T10:00"),
    ],
)
def test_the_next_time_is_the_earliest_of_all_wall_clock_slots(zone, change):
    change, choose = datetime.fromisoformat(change), random.Random(1)
    midnight = change.replace(hour=0, minute=0) - timedelta(days=3)
    for _ in range(40):
        minutes, hours = choose.sample(range(0, 60, 10), 2), choose.sample(range(5), 2)
        slots = [
            (midnight + timedelta(days=day, hours=hour, minutes=minute))
            .replace(tzinfo=ZoneInfo(zone))
            .astimezone(timezone.utc)
            for day in range(7)
            for hour in hours
            for minute in minutes
        ]
        after = change.replace(tzinfo=timezone.utc) + timedelta(minutes=choose.randint(-150, 150))
        schedule = Schedule(cron="%d,%d %d,%d * * *" % (*minutes, *hours), timezone=zone)
        assert schedule.next_after(after) == min(slot for slot in slots if slot > after)
