"""What every job has, whatever its kind, and what each kind must be able to do."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import Field, StrictBool, StrictStr, root_validator, validator

from graphmill.algorithms.tasks import Context, Estimate
from graphmill.inputs import Input, Name
from graphmill.jobs.schedules import Schedule
from graphmill.operators.storing import Output
from graphmill.runs.limits import Limits
from graphmill.settings import Settings
from graphmill.tables.layout import Layout
from graphmill.tables.snapshot import Snapshot

# A job as it is read back has these too, and can be sent again as it is.
_READ_ONLY = {"created_at", "next_run_at", "last_run", "result", "results"}


@dataclass(frozen=True)
class JobPlan:
    """`uses` has every table that is read, with the properties needed of it.

    The last of `outputs` is the job's main result. A new `revision` makes a scheduled job run on
    unchanged tables. `blank_summary` has the fields of a run's summary, each with a value of its
    type. `filled` has parts of the definition with their defaults filled in.
    """

    uses: dict[str, list[str]]
    outputs: dict[str, Layout]
    uses_now: bool = False
    revision: str = ""
    blank_summary: dict[str, Any] = field(default_factory=dict)
    filled: dict[str, Any] = field(default_factory=dict)
    engine: str | None = None
    stable_ids: bool = False

    @property
    def result(self) -> str:
        return list(self.outputs)[-1]

    def needs(self, after: Sequence[str]) -> dict[str, list[str]]:
        """The tables that must stay for the job's sake: those that it reads or follows."""
        return {name: self.uses.get(name, []) for name in (*self.uses, *after)}


@dataclass(frozen=True)
class Computed:
    outputs: dict[str, Output]
    summary: dict[str, Any] = field(default_factory=dict)
    next_entity_id: int | None = None


class JobFields(Input):
    name: Name
    kind: str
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

    @validator("after", pre=True)
    def _listed(cls, tables: Any) -> Any:  # noqa: B902
        return [tables] if isinstance(tables, str) else tables


class JobDefinition(JobFields):
    """A kind of job is a subclass, listed in `kinds.py`."""

    # Whether a run's summary gets `input_rows` and `rows`.
    counts_rows: ClassVar[bool] = True

    @root_validator(pre=True)
    def _without_read_only(cls, given: dict[str, Any]) -> dict[str, Any]:  # noqa: B902
        ignored = _READ_ONLY - cls.__fields__.keys()
        return {name: value for name, value in given.items() if name not in ignored}

    @abstractmethod
    def check(self, layouts: Mapping[str, Layout], settings: Settings) -> JobPlan:
        """Raise `Invalid` for all that can be known to be wrong without reading rows.

        `layouts` has the graph's tables, less the job's own.
        """

    @abstractmethod
    def estimate(self, tables: Mapping[str, Snapshot], settings: Settings) -> Estimate:
        """How large a run on these tables will be."""

    @abstractmethod
    def execute(
        self, tables: Mapping[str, Snapshot], context: Context, settings: Settings
    ) -> Computed:
        """Compute every output. This runs in a child process, with no catalog."""

    def blank_summary(self, plan: JobPlan) -> dict[str, Any]:
        counts = {"input_rows": 0, "rows": dict.fromkeys(plan.outputs, 0)}
        return (counts if self.counts_rows else {}) | plan.blank_summary
