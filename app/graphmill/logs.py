"""The process's log, as lines of text or as one JSON object a line."""

import json
import logging
from datetime import datetime, timezone

from graphmill.settings import Settings

# What a record may carry in `extra`.
_FIELDS = ("run_id", "kind", "job", "table", "attempt", "worker")


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = timestamp(datetime.fromtimestamp(record.created, timezone.utc))
        fields = {name: value for name in _FIELDS if (value := getattr(record, name, None))}
        message = record.getMessage()
        trace = getattr(record, "trace", None) or (
            record.exc_info and self.formatException(record.exc_info)
        )
        if self._as_json:
            head = {"time": time, "level": record.levelname.lower(), "message": message}
            return json.dumps(head | fields | ({"trace": trace} if trace else {}))
        # A user's text in a message must not pass for a line of its own.
        words = [time, record.levelname, "".join(c if c.isprintable() else " " for c in message)]
        words += [f"{name}={value}" for name, value in fields.items()]
        return " ".join(words) + (f"\n{trace}" if trace else "")


def timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings.log_format == "json"))
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("graphmill").setLevel(settings.log_level.upper())
