"""WCC on stored data, beside Spark GraphX."""

import statistics
from collections.abc import Iterator

from benchmarks import answers
from benchmarks.errors import BenchmarkError
from benchmarks.measures.runs import time_row
from benchmarks.plan import Plan
from benchmarks.results import Row, progress
from benchmarks.service import WCC, graphmill
from benchmarks.workloads import Workload


def measure(workload: Workload, plan: Plan) -> Iterator[Row]:
    costs = []
    with graphmill(workload, verbose=not plan.baselines) as graph:
        for _ in range(plan.repeats):
            graph.replace()
            costs.append(graph.run(WCC))
        result = graph.export(WCC)
    answer = answers.UNCHECKED

    def run_graphx() -> tuple[float, str]:
        nonlocal answer
        try:
            from benchmarks.baselines import graphx
        except ModuleNotFoundError as error:
            raise BenchmarkError(f"GraphX needs Java and the `bench` extra: {error}") from None
        seconds, components = graphx.components(workload, plan.graphx_repeats)
        progress(f"  {workload.name} GraphX: {', '.join(f'{each:.1f} s' for each in seconds)}")
        answer = answers.compare(result, answers.with_labels(components, workload))
        return statistics.median(seconds), "GraphX local[*]"

    rival = plan.results.baseline(
        f"{workload.name}: GraphX", run_graphx if plan.baselines else None
    )
    yield time_row("WCC on stored data", workload.name, costs, rival, 20, answer)
