"""Finding the fastest script for a workload, timing it, and keeping its answers."""

import itertools
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyarrow import feather

from benchmarks import answers
from benchmarks.baselines.script import COLUMNS, Timings
from benchmarks.errors import BenchmarkError
from benchmarks.plan import Plan
from benchmarks.results import progress, stages
from benchmarks.workloads import Workload

CANDIDATES = {
    "scipy": ("wcc", "sssp", "pagerank"),
    "networkit": ("wcc", "sssp", "pagerank"),
    "igraph": ("wcc", "sssp"),
}

# Seconds, and the libraries that took them, under an algorithm's name or "all".
Figures = dict[str, tuple[float, str]]


def cost(timings: Timings, steps: Iterable[str], reading: bool) -> float:
    """The seconds that a script of just these steps takes: a shared stage counts once."""
    merged = {stage: seconds for step in steps for stage, seconds in timings[step].items()}
    return sum(seconds for stage, seconds in merged.items() if reading or stage != "read")


def winners(survey: Timings) -> dict[str, tuple[str, ...]]:
    """The fastest step for each algorithm alone, and the fastest three together."""
    rivals = {name: [step for step in survey if step.endswith(f":{name}")] for name in COLUMNS}
    choices = {name: [(step,) for step in steps] for name, steps in rivals.items()}
    choices["all"] = list(itertools.product(*rivals.values()))
    seconds = partial(cost, survey, reading=False)
    return {name: min(scripts, key=seconds) for name, scripts in choices.items()}


class BestScript:
    def __init__(self, workload: Workload, plan: Plan) -> None:
        self._workload = workload
        self._plan = plan
        self._surveyed: set[str] = set()
        self._database = workload.folder / "script.sqlite"

    def database(self) -> Path:
        """The SQLite file that the script last wrote; it runs now if there is none."""
        if not self._database.exists():
            self._run(winners(self._survey())["all"], self._database)
        return self._database

    def stage_times(self) -> Figures:
        """Build + compute + write for each algorithm; for "all", with reading too."""
        return self._recorded("script", self._time_stages)

    def process_times(self) -> Figures:
        """From the start of the interpreter to its exit, for each algorithm."""
        return self._recorded("script as a process", self._time_processes)

    def check(self, actual: pa.Table, algorithm: str, appended: bool = False) -> str:
        """Compare an export with the script's table, which is kept beside the workload's files."""
        path = self._answer_file(algorithm, appended)
        if not path.exists():
            if not self._plan.baselines:
                return answers.UNCHECKED
            self.keep_answers(appended)
        return answers.compare(actual, feather.read_table(path))

    def keep_answers(self, appended: bool) -> None:
        database = self._database.with_stem("appended") if appended else self.database()
        if appended:
            self._run(winners(self._survey())["all"], database, appended)
        for algorithm in COLUMNS:
            table = answers.from_sqlite(database, algorithm, self._workload)
            feather.write_feather(table, self._answer_file(algorithm, appended))
        if appended:
            database.unlink()

    def try_library(self, library: str) -> Timings:
        """A library's recorded trial. Writing costs the same for all, so trials leave it out."""
        steps = [f"{library}:{algorithm}" for algorithm in CANDIDATES[library]]
        return self._trial(library, partial(self._run, steps))

    def _trial(self, name: str, measure: Callable[[], Timings]) -> Timings:
        key = f"{self._workload.name}: survey of {name}"
        again = self._plan.survey and key not in self._surveyed
        self._surveyed.add(key)
        known = None if again else self._plan.results.baseline(key, None)
        return known or self._plan.results.baseline(key, measure)

    def _survey(self) -> Timings:
        return {
            step: seconds
            for library in CANDIDATES
            for step, seconds in self.try_library(library).items()
        }

    def _recorded(self, name: str, measure: Callable[[], Figures]) -> Figures:
        key = f"{self._workload.name}: {name}"
        return self._plan.results.baseline(key, measure if self._plan.baselines else None) or {}

    def _time_stages(self) -> Figures:
        best = winners(self._survey())
        # One process serves every row, since each row's time is a sum of stages.
        steps = list(dict.fromkeys(itertools.chain(*best.values())))
        runs = [self._run(steps, self._database) for _ in range(self._plan.repeats)]
        return {
            name: (
                statistics.median(cost(run, script, reading=name == "all") for run in runs),
                _libraries(script),
            )
            for name, script in best.items()
        }

    def _time_processes(self) -> Figures:
        def trials() -> Timings:
            steps = [f"{library}:{name}" for library in CANDIDATES for name in CANDIDATES[library]]
            return {step: {step: self._process_seconds(step)} for step in steps}

        best = winners(self._trial("processes", trials))
        repeats = range(self._plan.repeats)
        return {
            name: (
                statistics.median(self._process_seconds(step) for _ in repeats),
                _libraries([step]),
            )
            for name in COLUMNS
            for step in best[name]
        }

    def _process_seconds(self, step: str) -> float:
        database = self._database.with_stem("process")
        start = time.perf_counter()
        self._run([step], database)
        seconds = time.perf_counter() - start
        database.unlink()
        return seconds

    def _run(
        self, steps: Iterable[str], database: Path | None = None, appended: bool = False
    ) -> Timings:
        workload = self._workload
        command = [sys.executable, "-m", "benchmarks.baselines.script", workload.name]
        command += [str(workload.seed), str(workload.scale), str(workload.root), *steps]
        if appended:
            command.append("--appended")
        if database:
            # The script fills another file, so that one cut short never passes for an answer.
            unfinished = database.with_suffix(".partial")
            unfinished.unlink(missing_ok=True)
            command += ["--database", str(unfinished)]
        process = subprocess.run(command, capture_output=True, text=True)
        if process.returncode:
            raise BenchmarkError(
                "The baseline script failed. Is the `bench` extra installed?\n" + process.stderr
            )
        if database:
            unfinished.replace(database)
        timings: Timings = json.loads(process.stdout.splitlines()[-1])
        merged = dict(itertools.chain(*(seconds.items() for seconds in timings.values())))
        progress(f"  {workload.name} script: {stages(merged)}")
        return timings

    def _answer_file(self, algorithm: str, appended: bool) -> Path:
        return self._workload.folder / f"{algorithm}{'-appended' if appended else ''}.arrow"


def _libraries(steps: Iterable[str]) -> str:
    return " + ".join(dict.fromkeys(step.split(":")[0] for step in steps))
