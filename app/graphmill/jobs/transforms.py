"""The job that runs a list of steps, and publishes the tables that they make."""

from collections.abc import Mapping
from typing import Literal, cast

from pydantic import Field

from graphmill.algorithms.tasks import Context, Estimate
from graphmill.jobs.definition import Computed, JobDefinition, JobPlan
from graphmill.operators.catalogue import StepInput
from graphmill.operators.steps import Step
from graphmill.operators.transforms import check_transform, estimate_transform, run_transform
from graphmill.settings import Settings
from graphmill.tables.layout import Layout
from graphmill.tables.snapshot import Snapshot

MAX_STEPS = 100


class TransformJob(JobDefinition):
    kind: Literal["transform"]
    steps: list[StepInput] = Field(..., min_items=1, max_items=MAX_STEPS)

    class Config:
        schema_extra = {
            "example": {
                "name": "strong_ties",
                "kind": "transform",
                "steps": [
                    {
                        "op": "filter_edges",
                        "edges": "relation",
                        "filter": "score > 0.5",
                        "result": "strong",
                    },
                    {"op": "degrees", "edges": "strong", "result": "strong_degrees"},
                ],
            }
        }

    @property
    def _steps(self) -> list[Step]:
        return cast(list[Step], self.steps)

    def check(self, layouts: Mapping[str, Layout], settings: Settings) -> JobPlan:
        return JobPlan(**vars(check_transform(self._steps, layouts)))

    def estimate(self, tables: Mapping[str, Snapshot], settings: Settings) -> Estimate:
        return estimate_transform(self._steps, tables)

    def execute(
        self, tables: Mapping[str, Snapshot], context: Context, settings: Settings
    ) -> Computed:
        return Computed(*run_transform(self._steps, tables, context))
