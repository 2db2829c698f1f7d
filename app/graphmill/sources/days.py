"""The `{date}` placeholder: also `{date-1}` for the day before, and `{date:%Y/%m/%d}`."""

import re
from datetime import date, timedelta

from graphmill.errors import quoted

_PLACEHOLDER = re.compile(r"\{date(-[0-9]{1,3})?(?::((?:%[Ymd]|[-_/])+))?\}")
_ATTEMPT = re.compile(r"\{date\b[^}]*\}?", re.IGNORECASE)


def check_placeholders(text: str) -> str:
    for attempt in _ATTEMPT.findall(text):
        if not _PLACEHOLDER.fullmatch(attempt):
            raise ValueError(
                f"{quoted(attempt)} is no placeholder; write {{date}}, {{date-1}} or "
                "{date:%Y/%m/%d}, with only %Y, %m, %d, '-', '_' and '/' in a format"
            )
    return text


def is_dated(text: str) -> bool:
    return _PLACEHOLDER.search(text) is not None


def filled(text: str, day: date) -> str:
    return _PLACEHOLDER.sub(lambda match: _written(match, day), text)


def earliest_named(text: str, day: date) -> str | None:
    """What the placeholder that reaches furthest back becomes."""
    earliest = min(_PLACEHOLDER.finditer(text), key=lambda match: int(match[1] or 0), default=None)
    return _written(earliest, day) if earliest else None


def days_from(first: date, last: date) -> list[date]:
    return [first + timedelta(days=days) for days in range((last - first).days + 1)]


def _written(placeholder: re.Match[str], day: date) -> str:
    offset, format = placeholder.groups()
    return (day + timedelta(days=int(offset or 0))).strftime(format or "%Y-%m-%d")
