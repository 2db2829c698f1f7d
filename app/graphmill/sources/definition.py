"""A source as users write it, and what they can ask of one refresh."""

import datetime
import re
from typing import Any, Literal

from pydantic import Field, StrictBool, StrictStr, root_validator, validator

from graphmill.catalog.models import utc_now
from graphmill.errors import quoted
from graphmill.imports.options import ImportOptions
from graphmill.inputs import Input, Name, Number
from graphmill.jobs.schedules import Schedule
from graphmill.sources.days import check_placeholders, filled, is_dated

S3 = "s3://"
SourceTrigger = Literal["schedule", "jobs"]

# A source as it is read back has these too, and can be sent again as it is.
_READ_ONLY = ("table", "triggers", "created_at", "next_run_at", "last_run")
_LONGEST = {"files": 1000, "marker": 200, "query": 100_000}
_MOST = {"max_loss": 1, "wait_minutes": 1440}
_MARKER_WAIT_MINUTES = 60


class SourceDefinition(Input):
    """Either `files`, or a `query` and its `connection`.

    A default that depends on another field stays null, so that it follows a change of that field.
    """

    mode: Literal["append", "replace"] = Field(
        ..., description="Add each new file or day once, or supersede the table each time."
    )
    files: StrictStr | None = Field(
        None,
        description="A path in the allowed folder, or `s3://…`, with `*`, `**` and `{date}`.",
    )
    marker: StrictStr | None = Field(
        None, description="A file, such as `_SUCCESS`, that says that its folder is complete."
    )
    connection: Name | None = Field(None, description="A database that the operator has named.")
    query: StrictStr | None = Field(None, description="One SELECT, which may hold `{date}`.")
    options: ImportOptions = Field(
        default_factory=ImportOptions, description="How to read it, as for an import."
    )
    schedule: Schedule | None = None
    before_jobs: StrictBool | None = Field(
        None,
        description="Refresh before each job that reads the table. By default, if no `schedule`.",
    )
    wait_minutes: Number | None = Field(
        None,
        description="How long a scheduled refresh waits for input: 60 with a `marker`, or else 0.",
    )
    max_loss: Number = Field(
        0.25, description="The share of the table's rows that a replace may lose, up to 1."
    )
    paused: StrictBool = Field(False, description="Refresh only by hand.")

    class Config:
        schema_extra = {
            "example": {
                "files": "exports/{date}/*.parquet",
                "marker": "_SUCCESS",
                "mode": "replace",
                "schedule": {"daily_at": "02:00"},
            }
        }

    @root_validator(pre=True)
    def _without_read_only(cls, given: dict[str, Any]) -> dict[str, Any]:  # noqa: B902
        return {name: value for name, value in given.items() if name not in _READ_ONLY}

    @validator(*_LONGEST)
    def _usable_text(cls, text: str | None, field: Any) -> str | None:  # noqa: B902
        if text is not None and (not text.strip() or len(text) > _LONGEST[field.name]):
            raise ValueError(f"give 1 to {_LONGEST[field.name]:,} characters")
        if text and "\0" in text:
            raise ValueError("it cannot hold a NUL character")
        return text and check_placeholders(text)

    @validator("files")
    def _plain_path(cls, files: str | None) -> str | None:  # noqa: B902
        # Neither message repeats it, since a URL may hold a password.
        if files and re.match(r"s3://[^/]*[@:]", files):
            raise ValueError("name only the bucket and a path; the operator sets the credentials")
        if files and "://" in files.removeprefix(S3):
            raise ValueError("give a path in the allowed folder, or one that starts with s3://")
        if files and ".." in filled(files, datetime.date.today()).split("/"):
            raise ValueError("a path cannot hold '..'")
        return files

    @validator("marker")
    def _one_name(cls, marker: str | None) -> str | None:  # noqa: B902
        if marker and re.search(r"[/*?]", marker):
            raise ValueError(f"{quoted(marker)} is not a file's plain name, such as '_SUCCESS'")
        return marker

    @validator("options")
    def _about_reading(cls, options: ImportOptions) -> ImportOptions:  # noqa: B902
        if options.mode or options.filename:
            raise ValueError("leave out mode and filename, which the source itself gives")
        return options

    @validator(*_MOST)
    def _in_range(cls, value: float | None, field: Any) -> float | None:  # noqa: B902
        if value is not None and value > _MOST[field.name]:
            raise ValueError(f"give a number from 0 to {_MOST[field.name]}")
        return value

    @root_validator(skip_on_failure=True)
    def _complete(cls, fields: dict[str, Any]) -> dict[str, Any]:  # noqa: B902
        named = {name for name in ("files", "marker", "connection", "query") if fields[name]}
        if named not in ({"files"}, {"files", "marker"}, {"connection", "query"}):
            raise ValueError("give either files (and perhaps a marker), or connection and query")
        if fields["query"] and fields["mode"] == "append" and not is_dated(fields["query"]):
            raise ValueError(
                "a query that appends would add the same rows at every refresh; select one day's "
                "with '{date-1}', or use mode replace"
            )
        return fields

    def list_triggers(self) -> list[SourceTrigger]:
        if self.paused:
            return []
        triggers: list[SourceTrigger] = ["schedule"] if self.schedule else []
        if self.before_jobs or (self.before_jobs is None and not self.schedule):
            triggers.append("jobs")
        return triggers

    @property
    def patience_minutes(self) -> float:
        default = _MARKER_WAIT_MINUTES if self.marker else 0
        return default if self.wait_minutes is None else self.wait_minutes

    @property
    def is_dated(self) -> bool:
        return is_dated(self.files or self.query or "")

    def to_json(self) -> dict[str, Any]:
        return self.dict() | {"options": self.options.dict(exclude_defaults=True)}


class RefreshOptions(Input):
    date: datetime.date | None = Field(None, description="The day for `{date}`; by default today.")
    reload: bool = Field(
        False, description="Replace the table with all that the source has, changed or not."
    )
    max_loss: float | None = Field(
        None, ge=0, le=1, description="The share of the rows that this one refresh may lose."
    )

    @validator("date")
    def _in_range(cls, day: datetime.date | None) -> datetime.date | None:  # noqa: B902
        # Somewhere it is tomorrow already.
        latest = utc_now().date() + datetime.timedelta(days=1)
        if day is not None and (day.year < 1970 or day > latest):
            raise ValueError(f"give a day from 1970-01-01 to {latest}")
        return day
