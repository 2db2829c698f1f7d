"""The one family of errors that services raise. The API turns each into a status and a code."""

import difflib
import errno
from collections.abc import Iterable


class GraphmillError(Exception):
    """A fault that the caller can mend. The message names the bad value and the remedy."""

    status = 400
    code = "bad_request"

    @property
    def message(self) -> str:
        return str(self)


class Invalid(GraphmillError):
    status = 422
    code = "invalid"


class Unauthorized(GraphmillError):
    status = 401
    code = "unauthorized"


class Forbidden(GraphmillError):
    status = 403
    code = "forbidden"


class NotFound(GraphmillError):
    status = 404
    code = "not_found"


class Conflict(GraphmillError):
    status = 409
    code = "conflict"


class NotReady(Conflict):
    """A result that no run has published yet."""

    code = "not_ready"


class Gone(GraphmillError):
    """A version that is no longer kept."""

    status = 410
    code = "gone"


class TooLarge(GraphmillError):
    status = 413
    code = "too_large"


class TooMany(GraphmillError):
    status = 429
    code = "too_many"


class Damaged(GraphmillError):
    """A stored file that cannot be read as it was written."""

    status = 500
    code = "damaged"


class Unavailable(GraphmillError):
    """A catalog that cannot be used just now."""

    status = 503
    code = "unavailable"


class DiskFull(GraphmillError):
    status = 507
    code = "disk_full"


def disk_full(disk: str = "The data directory's disk") -> DiskFull:
    return DiskFull(f"{disk} is full, so nothing was changed. Free some space and try again.")


def explained(error: Exception) -> GraphmillError | None:
    """The error as a caller is told of it, or None if it is a fault in Graphmill."""
    if isinstance(error, GraphmillError):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return disk_full()
    return None


def choices(name: str, known: Iterable[str]) -> str:
    """The sentence that follows an unknown name: the likely one, or else what there is."""
    names = sorted(known)
    if close := difflib.get_close_matches(name[:200], names, n=1):
        return f"Did you mean '{close[0]}'?"
    if not names:
        return "There are none yet."
    return f"Choose from: {', '.join(names[:20])}{', …' if len(names) > 20 else '.'}"


def quoted(value: object) -> str:
    """A user's value as a message shows it: quoted, printable and short."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}…"
