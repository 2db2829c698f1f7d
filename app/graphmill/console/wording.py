"""Numbers, sizes and times as people read them."""

import json
from datetime import datetime
from typing import Any

from graphmill.catalog.models import utc_now

_SPANS = (("day", 86_400), ("hour", 3_600), ("minute", 60))


def figure(value: Any) -> str:
    """An integer exactly, with separators; a decimal to six significant digits."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}"
    return f"{value:,}" if isinstance(value, int) else "none" if value is None else literal(value)


def literal(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def brief(value: float) -> str:
    """At most about six characters, for an axis."""
    for suffix, unit in (("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if 1 <= abs(value) / unit < 999.5:
            return f"{value / unit:.3g}{suffix}"
    return f"{value:.3g}" if abs(value) >= 0.01 else f"{value:.2g}".replace("e-0", "e-")


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def size(count: float) -> str:
    for unit in ("bytes", "KB", "MB", "GB"):
        if count < 1000:
            return f"{count:.3g} {unit}" if count < 100 else f"{count:.0f} {unit}"
        count /= 1024
    return f"{count:,.1f} TB"


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def relative(moment: datetime) -> str:
    ahead = (moment - utc_now()).total_seconds()
    for name, span in _SPANS:
        if abs(ahead) >= span:
            words = counted(round(abs(ahead) / span), name)
            return f"in {words}" if ahead > 0 else f"{words} ago"
    return "within a minute" if ahead > 0 else "just now"


def heading(name: str) -> str:
    """A field's name as words: `self_loops` is "Self loops"."""
    return name.replace("_", " ").capitalize()
