"""A job as users write it."""

from typing import Any, Literal

from pydantic import Field, StrictBool, StrictStr, root_validator, validator

from graphmill.algorithms.tasks import Task
from graphmill.inputs import Name
from graphmill.jobs.schedules import Schedule
from graphmill.runs.limits import Limits

# A job as it is read back has these too, and can be sent again as it is.
_READ_ONLY = ("created_at", "next_run_at", "last_run")


class JobDefinition(Task):
    name: Name
    kind: Literal["algorithm"] = "algorithm"
    result: Name = Field("", description="The result table; by default `<name>_result`.")
    schedule: Schedule | None = None
    after: list[Name] = Field(
        [], max_items=100, description="Run once all of these tables have been published anew."
    )
    publish_if: StrictStr | None = Field(
        None,
        description="A condition on the run's summary, and the served version's as `previous`.",
    )
    paused: StrictBool = Field(False, description="Run only by hand.")
    limits: Limits | None = Field(
        None, description="Tighter limits on each of its runs than the instance's."
    )

    class Config:
        schema_extra = {
            "example": {
                "name": "sssp_1017",
                "algorithm": "sssp",
                "edge_sets": [{"label": "relation", "weight": "score"}],
                "parameters": {"sourceIdLabel": "user", "sourceIdValue": "7"},
                "schedule": {"daily_at": "02:30", "timezone": "Asia/Shanghai"},
            }
        }

    @root_validator(pre=True)
    def _without_read_only(cls, given: dict[str, Any]) -> dict[str, Any]:  # noqa: B902
        return {name: value for name, value in given.items() if name not in _READ_ONLY}

    @validator("after", pre=True)
    def _listed(cls, tables: Any) -> Any:  # noqa: B902
        return [tables] if isinstance(tables, str) else tables

    @root_validator(skip_on_failure=True)
    def _name_result(cls, fields: dict[str, Any]) -> dict[str, Any]:  # noqa: B902
        return fields | {"result": fields["result"] or Name.check(f"{fields['name']}_result")}
