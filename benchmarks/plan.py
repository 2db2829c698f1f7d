"""What the command line asked for, as every measure needs it."""

from dataclasses import dataclass

from benchmarks.results import Results


@dataclass(frozen=True)
class Plan:
    measures: tuple[str, ...]
    repeats: int
    graphx_repeats: int
    # Without baselines, their last recorded figures stand in, and runs print their stages.
    baselines: bool
    survey: bool
    results: Results
