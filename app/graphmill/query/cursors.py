"""Cursors: where the next page starts, in which versions, and of which request."""

import base64
import hashlib
from datetime import datetime, timezone
from typing import Any

from pydantic import BaseModel, ConstrainedInt, validator

from graphmill.errors import Invalid, quoted
from graphmill.inputs import Count, Name


class _Place(ConstrainedInt):
    strict, ge, le = True, 0, 2**40


class Cursor(BaseModel):
    """`tables` has each one's version and manifest. `now` keeps a filter on the time the same."""

    request: str
    position: _Place
    now: datetime
    tables: dict[str, tuple[Count, Count]]

    @validator("tables")
    def _named(cls, tables: dict[str, Any]) -> dict[str, Any]:
        return {Name.check(name): version for name, version in tables.items()}

    def encode(self) -> str:
        text = self.json(separators=(",", ":"))
        return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")

    @classmethod
    def decode(cls, text: str) -> "Cursor":
        try:
            cursor = cls.parse_raw(base64.urlsafe_b64decode(text + "=="))
            return cursor.copy(update={"now": cursor.now.astimezone(timezone.utc)})
        except (ValueError, OverflowError, RecursionError):
            raise Invalid(
                f"{quoted(text)} is not a cursor. Pass a page's next_cursor as it is."
            ) from None


class ForeignCursor(Invalid):
    def __init__(self) -> None:
        super().__init__(
            "The cursor belongs to another request. Repeat that one's table, match, filter, order "
            "and version, or its query and bindings; or start again with no cursor."
        )


def fingerprint(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=9).hexdigest()
