"""From new data to a queryable result: the whole pipeline, first runs, and runs after an append."""

from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from benchmarks import answers
from benchmarks.best_script import BestScript, Figures
from benchmarks.memory import Cost
from benchmarks.plan import Plan
from benchmarks.results import Row, progress
from benchmarks.service import JOBS, NATIVE_PAGERANK, PAGERANK, SSSP, WCC, Graph, Job, graphmill
from benchmarks.workloads import Workload

_FIRST_RUN_TARGETS = {WCC: 3, SSSP: 5, PAGERANK: 1.5, NATIVE_PAGERANK: 4}
_THREE = (WCC, SSSP, PAGERANK)


class _Trials:
    """The costs of each phase ("first" or "append") of each job, and checks of their answers."""

    def __init__(self, workload: Workload, script: BestScript, graph: Graph) -> None:
        self._workload, self._script, self._graph = workload, script, graph
        self.imports: list[Cost] = []
        self.pipelines: list[Cost] = []
        self.runs: dict[tuple[str, Job], list[Cost]] = defaultdict(list)
        self.verdicts: dict[tuple[str, Job], str] = {}
        self.budget_bytes = 0

    def cycle(self, job: Job, pipeline: bool, append: bool) -> None:
        """Each job gets its own import, or it would find another's projection in the cache."""
        total = self._graph.replace()
        self.imports.append(total)
        progress(f"  {self._workload.name} import: {total.seconds:.3f} s")
        total += self._timed("first", job)
        if pipeline:
            self.pipelines.append(sum(map(self._graph.run, _THREE[1:]), total))
        for done in _THREE if pipeline else (job,):
            self._check("first", done)
        if append:
            self._graph.append()
            self._timed("append", job)
            self._check("append", job)

    def _timed(self, phase: str, job: Job) -> Cost:
        cost = self._graph.run(job)
        self.runs[phase, job].append(cost)
        progress(f"  {self._workload.name} {job.title}, {phase}: {cost.seconds:.3f} s")
        return cost

    def _check(self, phase: str, job: Job) -> None:
        if (phase, job) not in self.verdicts:
            result = self._graph.export(job)
            self.verdicts[phase, job] = self._script.check(result, job.algorithm, phase == "append")
            self.budget_bytes = self.budget_bytes or budget_bytes(self._workload, result)


def budget_bytes(workload: Workload, result: pa.Table) -> int:
    """64 bytes per edge, 256 per vertex, and each distinct key once."""
    if workload.key_type == "int64":
        keys = 8 * len(result)
    else:
        ids = result["id"].cast(pa.string())
        keys = pc.sum(pc.binary_length(ids)).as_py() - pc.sum(pc.find_substring(ids, "#")).as_py()
        keys -= len(result)
    return 64 * workload.edges + 256 * len(result) + keys


def memory_row(what: str, workload: str, costs: list[Cost], budget: int, answer: str) -> Row:
    peak = max(cost.peak_bytes for cost in costs)
    title = f"Peak memory of {what}"
    return Row(title, workload, "MB", [peak / 1e6], "budget", budget / 1e6, 1, True, peak, answer)


def time_row(
    title: str,
    workload: str,
    costs: list[Cost],
    rival: tuple[float, str] | None,
    target: float,
    answer: str,
) -> Row:
    """`rival` is the baseline's seconds and its name, where they are known."""
    baseline, against = rival or (None, "")
    seconds, peak = [cost.seconds for cost in costs], max(cost.peak_bytes for cost in costs)
    return Row(title, workload, "s", seconds, against, baseline, target, False, peak, answer)


def large(workload: Workload, plan: Plan) -> Iterator[Row]:
    """The measures "pipeline", "first" and "append", which share their imports."""
    script = BestScript(workload, plan)
    # The script has no use for earlier work, so after an append it takes at least as long as this.
    rivals: Figures = script.stage_times()
    pipeline, append = "pipeline" in plan.measures, "append" in plan.measures
    jobs = JOBS if append or "first" in plan.measures else (WCC,)
    trials = _run_trials(workload, plan, script, jobs, pipeline, append)
    name, verdicts = workload.name, trials.verdicts

    if pipeline:
        answer = answers.worst(*(verdicts["first", job] for job in _THREE))
        title = "Upload, run all three, query each"
        yield time_row(title, name, trials.pipelines, rivals.get("all"), 2.5, answer)
    for phase, title in (("first", "First run"), ("append", "After a 1% append")):
        for job in jobs if phase in plan.measures else ():
            target = _FIRST_RUN_TARGETS[job] if phase == "first" else 1.5
            costs, rival = trials.runs[phase, job], rivals.get(job.algorithm)
            yield time_row(
                f"{title}: {job.title}", name, costs, rival, target, verdicts[phase, job]
            )

    answer = answers.worst(*verdicts.values())
    every_run = [cost for costs in trials.runs.values() for cost in costs]
    yield memory_row("an import", name, trials.imports, trials.budget_bytes, answer)
    if jobs == JOBS:
        yield memory_row("a run", name, every_run, trials.budget_bytes, answer)


def small(workload: Workload, plan: Plan) -> Iterator[Row]:
    """On a small graph a script's time is mostly its start, so the whole process is the rival."""
    script = BestScript(workload, plan)
    rivals = script.process_times()
    trials = _run_trials(workload, plan, script, JOBS, pipeline=False, append=False)
    for job in JOBS:
        costs, answer = trials.runs["first", job], trials.verdicts["first", job]
        title = f"Request to queryable: {job.title}"
        yield time_row(title, workload.name, costs, rivals.get(job.algorithm), 5, answer)


def _run_trials(
    workload: Workload,
    plan: Plan,
    script: BestScript,
    jobs: tuple[Job, ...],
    pipeline: bool,
    append: bool,
) -> _Trials:
    with graphmill(workload, verbose=not plan.baselines) as graph:
        trials = _Trials(workload, script, graph)
        for job in jobs * plan.repeats:
            trials.cycle(job, pipeline and job == _THREE[0], append)
    return trials
