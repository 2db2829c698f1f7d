"""The kinds of job."""

from collections.abc import Mapping
from typing import Any, cast

from pydantic import BaseModel

from graphmill.jobs.algorithms import AlgorithmJob
from graphmill.jobs.definition import JobDefinition
from graphmill.jobs.reasoning import RulesJob
from graphmill.jobs.transforms import TransformJob
from graphmill.operators.variants import by_tag, read_variant

AnyJob = AlgorithmJob | TransformJob | RulesJob
KINDS: dict[str, type[JobDefinition]] = by_tag(AnyJob, "kind")


class JobInput(BaseModel):
    """A job of any `kind`; by default, `algorithm`."""

    __root__: AnyJob

    @classmethod
    def validate(cls, value: Any) -> "JobInput":
        return cls.construct(__root__=cast(Any, read_definition(value)))


def read_definition(fields: Mapping[str, Any]) -> JobDefinition:
    return read_variant(KINDS, "kind", fields, kind="algorithm")
