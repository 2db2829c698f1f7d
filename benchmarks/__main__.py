"""Time Graphmill over HTTP beside the best script for the same work, and check the answers.

Workloads, answers and figures are kept between runs, so parts can be run separately. The table at
the end has every figure recorded for this seed and scale. The exit status is 1 if a measure failed
or an answer was wrong, but not for a missed target.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import workloads
from benchmarks.errors import BenchmarkError
from benchmarks.measures import (
    catalogue,
    console,
    growth,
    interfaces,
    lookups,
    operators,
    partitions,
    rules,
    runs,
    scaling,
    shapes,
    sources,
    spark,
)
from benchmarks.plan import Plan
from benchmarks.results import Results, Row, progress

Experiment = Callable[[workloads.Workload, Plan], Iterator[Row]]


def _files(workload: workloads.Workload, plan: Plan) -> Iterator[Row]:
    for path in workload.generate():
        progress(f"  {path}: {path.stat().st_size / 1e6:,.1f} MB")
    return iter(())


_LARGE = ("social", "accounts", "roads")
# Each measure's experiment, the workloads that it applies to, and its line of help.
MEASURES: dict[str, tuple[Experiment, tuple[str, ...], str]] = {
    "files": (_files, workloads.NAMES, "only write the CSV files"),
    "pipeline": (runs.large, _LARGE, "upload, run all three algorithms, query each"),
    "first": (runs.large, _LARGE, "each job as the first run after a replace import"),
    "append": (runs.large, _LARGE, "each job after a 1% append"),
    "small": (runs.small, ("small",), "a run beside the script as a process"),
    "catalogue": (catalogue.measure, ("social",), "each further algorithm, on parts of the graph"),
    "operators": (operators.measure, ("social",), "table operators beside pandas"),
    "rules": (rules.measure, ("social",), "recursive rules beside SQLite's recursive queries"),
    "labels": (partitions.measure, ("small",), "mixed-label imports, the builder and conversions"),
    "interfaces": (interfaces.measure, ("small",), "each feature by REST, client and CLI"),
    "sources": (sources.measure, ("social",), "refreshes beside an upload; needs what tests do"),
    "lookups": (lookups.measure, ("social",), "lookup rates, and p99 during a run; needs wrk"),
    "console": (console.measure, ("social",), "each page of the console; needs Chromium"),
    "graphx": (spark.measure, ("social",), "WCC beside Spark GraphX; needs Java"),
    "scaling": (scaling.measure, ("social",), "bytes per edge, also on Spark; needs Java"),
    "reads": (growth.reads, ("accounts",), "reads of 10M rows beside 100k; needs wrk"),
    "shapes": (shapes.measure, ("small",), "awkward data and use, each at two sizes"),
    "growth": (growth.measure, ("social",), "ten times the edges; needs wrk"),
}


def _positive(kind: type) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < (value := kind(text)) < float("inf"):
            raise argparse.ArgumentTypeError(f"{text} is not a number above zero")
        return value

    return number


def _options() -> argparse.Namespace:
    lines = [f"  {name:11}{text} ({', '.join(on)})" for name, (_, on, text) in MEASURES.items()]
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="\n".join(["measures:", *lines]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    for option, names in (("--workloads", workloads.NAMES), ("--measures", tuple(MEASURES))):
        text = f"any of {', '.join(names)} (default: all)"
        add(option, nargs="+", choices=names, default=names, metavar="NAME", help=text)
    add("--seed", type=_positive(int), default=1, help="default: 1")
    add("--scale", type=_positive(float), default=1.0, help="times the edges (default: 1)")
    add("--repeats", type=_positive(int), default=3, help="runs behind a median (default: 3)")
    add("--graphx-repeats", type=_positive(int), default=1, help="the same for GraphX (default: 1)")
    add("--folder", type=Path, default=Path(".bench"), help="for all files (default: .bench)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--only", choices=["graphmill"], help="reuse the baselines' last figures; print stages")
    add("--survey", action="store_true", help="try every library again, not only past winners")
    return parser.parse_args()


def main() -> int:
    options = _options()
    root = options.folder.resolve()
    root.mkdir(parents=True, exist_ok=True)
    results = Results(root / f"results-seed{options.seed}-x{options.scale:g}.json")
    measures, baselines = tuple(options.measures), not options.only
    plan = Plan(
        measures, options.repeats, options.graphx_repeats, baselines, options.survey, results
    )

    failed = False
    for name in options.workloads:
        workload = workloads.define(name, options.seed, options.scale, root)
        experiments: dict[Experiment, list[str]] = {}
        for measure in measures:
            experiment, applies_to, _ = MEASURES[measure]
            if name in applies_to:
                experiments.setdefault(experiment, []).append(measure)
        for experiment, titles in experiments.items():
            progress(f"{time.strftime('%X')} {name}: {', '.join(titles)}")
            workload.generate()
            try:
                for row in experiment(workload, plan):
                    results.add(row)
                    failed |= row.wrong
            except BenchmarkError as error:
                print(f"{name} failed: {error}", file=sys.stderr)
                failed = True
    print(f"\n{results.table()}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
