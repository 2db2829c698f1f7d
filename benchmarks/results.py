"""The figures of one seed and scale, kept in a JSON file so that parts can be run separately."""

import json
import statistics
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from benchmarks.answers import SAME, UNCHECKED


@dataclass(frozen=True)
class Row:
    """One comparison. The ratio is Graphmill's advantage, or its cost where `at_most` is set."""

    measure: str
    workload: str
    unit: str
    samples: list[float]
    against: str
    baseline: float | None
    target: float
    at_most: bool = False
    peak_bytes: int | None = None
    answer: str = UNCHECKED

    @property
    def value(self) -> float:
        return statistics.median(self.samples)

    @property
    def ratio(self) -> float | None:
        if self.baseline is None:
            return None
        plain = self.at_most or self.unit.endswith("/s")
        return self.value / self.baseline if plain else self.baseline / self.value

    @property
    def wrong(self) -> bool:
        return self.answer not in (SAME, UNCHECKED)

    @property
    def verdict(self) -> str:
        if self.wrong:
            return "WRONG"
        if self.ratio is None:
            return "no baseline"
        met = self.ratio <= self.target if self.at_most else self.ratio >= self.target
        return "met" if met else "MISSED"

    def cells(self) -> list[str]:
        return [
            self.measure,
            self.workload,
            _figure(self.value, f" {self.unit}"),
            _figure(self.baseline, f" {self.unit}"),
            self.against,
            _figure(self.ratio, "×"),
            f"{'≤' if self.at_most else '≥'} {self.target:g}×",
            self.verdict,
            "" if self.peak_bytes is None else f"{self.peak_bytes / 1e6:,.0f} MB",
            self.answer,
        ]


_HEADINGS = "Measure,Workload,Graphmill,Baseline,Against,Ratio,Target,Verdict,Peak memory,Answer"


def _figure(value: float | None, suffix: str) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}{suffix}" if value >= 100 else f"{value:.3g}{suffix}"


def progress(text: str) -> None:
    print(text, flush=True)


def stages(seconds: dict[str, float]) -> str:
    return ", ".join(f"{stage} {value:.3f}" for stage, value in seconds.items())


class Results:
    """The file is read anew for each use, so that a run keeps what another saved meanwhile."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def add(self, row: Row) -> None:
        self._save("rows", f"{row.workload}: {row.measure}", asdict(row))
        progress(" | ".join(filter(None, row.cells())))

    def baseline(self, name: str, measure: Callable[[], Any] | None) -> Any:
        """Measure and record a baseline's figures; without `measure`, recall the last ones."""
        if measure:
            self._save("baselines", name, measure())
        return self._load()["baselines"].get(name)

    def table(self) -> str:
        rows = [Row(**fields) for fields in self._load()["rows"].values()]
        rows.sort(key=lambda row: row.workload)
        headings = _HEADINGS.split(",")
        lines = [headings, ["---"] * len(headings), *(row.cells() for row in rows)]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def _load(self) -> dict[str, dict[str, Any]]:
        if self.path.exists():
            return json.loads(self.path.read_text())
        return {"rows": {}, "baselines": {}}

    def _save(self, section: str, name: str, value: object) -> None:
        content = self._load()
        content[section][name] = value
        partial = self.path.with_suffix(".partial")
        partial.write_text(json.dumps(content, indent=1))
        partial.replace(self.path)
