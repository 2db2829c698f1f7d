"""What users are told where a graph is too large for one process."""

from collections.abc import Mapping

from graphmill.algorithms.catalogue import ALGORITHMS
from graphmill.algorithms.declaration import SPARK
from graphmill.algorithms.tasks import Task, estimate_task
from graphmill.catalog.models import RunRecord
from graphmill.errors import TooLarge
from graphmill.runs.limits import in_words, memory_limit
from graphmill.settings import Settings
from graphmill.tables.snapshot import Snapshot


def memory_remedy(run: RunRecord) -> str:
    """The sentence that follows one about a memory limit."""
    algorithm = ALGORITHMS.get(run.definition.get("algorithm", ""))
    if algorithm is None or SPARK not in algorithm.engines or run.engine == SPARK:
        return "Raise that, or give the run less data."
    return f'Raise that, give the run less data, or set the job\'s engine to "{SPARK}".'


def require_explainable(settings: Settings, task: Task, tables: Mapping[str, Snapshot]) -> None:
    """An explanation is found in the server, which must not load what only Spark can hold."""
    if task.engine == SPARK:
        needed = estimate_task(task.copy(update={"engine": None}), tables).memory_bytes
        limit = memory_limit(settings, {})
        if needed > limit.value:
            raise TooLarge(
                f"This result was computed on Spark, and explaining it could take about "
                f"{in_words(needed)} of memory, past the {in_words(limit.value)} that "
                f"{limit.source} allows. Raise that, or explain a job with narrower edge sets."
            )
