"""The job that runs one algorithm of the catalogue."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import Field, root_validator

from graphmill.algorithms.tasks import Context, Estimate, Task, check_task, estimate_task, run_task
from graphmill.inputs import Name
from graphmill.jobs.definition import Computed, JobDefinition, JobPlan
from graphmill.operators.storing import Output
from graphmill.settings import Settings
from graphmill.tables.layout import Layout
from graphmill.tables.snapshot import Snapshot


class AlgorithmJob(Task, JobDefinition):
    kind: Literal["algorithm"] = "algorithm"
    result: Name = Field("", description="The result table; by default `<name>_result`.")

    counts_rows: ClassVar[bool] = False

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

    @root_validator(skip_on_failure=True)
    def _name_result(cls, fields: dict[str, Any]) -> dict[str, Any]:  # noqa: B902
        return fields | {"result": fields["result"] or Name.check(f"{fields['name']}_result")}

    def check(self, layouts: Mapping[str, Layout], settings: Settings) -> JobPlan:
        plan = check_task(self, layouts)
        return JobPlan(
            uses=plan.uses,
            outputs={self.result: plan.layout},
            uses_now=plan.uses_now,
            revision=plan.revision,
            blank_summary=plan.blank_summary,
            filled={"parameters": plan.parameters},
            engine=plan.engine,
            stable_ids=plan.stable_ids,
        )

    def estimate(self, tables: Mapping[str, Snapshot], settings: Settings) -> Estimate:
        return estimate_task(self, tables)

    def execute(
        self, tables: Mapping[str, Snapshot], context: Context, settings: Settings
    ) -> Computed:
        outcome = run_task(self, tables, context)
        outputs = {str(self.result): Output(outcome.segment, outcome.layout)}
        return Computed(outputs, outcome.summary, outcome.next_entity_id)
