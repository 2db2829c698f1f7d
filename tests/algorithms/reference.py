"""Writes the reference part of docs/algorithms.md: `python -m tests.algorithms.reference`."""

import json
import textwrap

from graphmill.algorithms.catalogue import BUILT_IN
from graphmill.projection.census import Census
from tests.manual import ROOT

PAGE = ROOT / "docs" / "algorithms.md"
MARK = "<!-- The rest is written by `python -m tests.algorithms.reference`. -->\n"


def current_page():
    parts = ["## The summary of every run", _summary(Census), "## Reference", _overview()]
    for algorithm in BUILT_IN:
        description = textwrap.fill(algorithm.description, 100, break_on_hyphens=False)
        parts += [f"### `{algorithm.name}`", description]
        parts += [_parameters(algorithm.parameters), _summary(algorithm.summary)]
    written = PAGE.read_text().partition(MARK)[0]
    return written + "\n\n".join([MARK.strip(), *filter(None, parts)]) + "\n"


def _table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""


def _code(names):
    return ", ".join(f"`{name}`" for name in names)


def _overview():
    def row(algorithm):
        columns = [_code(["id"] if algorithm.shape == "vertices" else ["src", "dst"])]
        columns += [f"`{c.name}`" + " (indexed)" * c.indexed for c in algorithm.usual_columns]
        link = f"[`{algorithm.name}`](#{algorithm.name})"
        weights = "yes" if algorithm.takes_weights else "no"
        return link, ", ".join(columns), weights, _code(algorithm.engines)

    headings = "`algorithm`", "Columns", "Weights", "`engine` (default first)"
    return _table(headings, list(map(row, BUILT_IN)))


def _parameters(model):
    schema, rows = model.schema(), []
    for name, field in schema["properties"].items():
        default = f"`{json.dumps(field['default'])}`" if "default" in field else "none"
        default = "required" if name in schema.get("required", ()) else default
        notes = [f"One of {_code(field['enum'])}."] if "enum" in field else []
        notes += [f"Up to {field['maxItems']:,}."] if "maxItems" in field else []
        rows.append((f"`{name}`", default, " ".join([field["description"], *notes])))
    return _table(("Parameter", "Default", "Meaning"), rows)


def _summary(model):
    fields = model.schema()["properties"].items()
    return _table(("Summary", "Meaning"), [(f"`{n}`", each["description"]) for n, each in fields])


if __name__ == "__main__":
    PAGE.write_text(current_page())
