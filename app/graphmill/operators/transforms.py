"""A transform is a list of steps. This checks, estimates and runs one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from graphmill.algorithms.tasks import Context, Estimate
from graphmill.errors import Invalid, choices, quoted
from graphmill.expressions.parser import parse
from graphmill.operators.combining import with_ids_as_text
from graphmill.operators.estimates import Tally
from graphmill.operators.fields import Evaluator
from graphmill.operators.frames import Frame, read_frames
from graphmill.operators.steps import Made, Step
from graphmill.operators.storing import Output, stored
from graphmill.operators.workspace import Workspace
from graphmill.projection.scope import blaming
from graphmill.storage.keys import KeyIndex
from graphmill.tables.layout import Layout
from graphmill.tables.snapshot import Snapshot

# Rows are stored by these, under whichever name, so asking for an index on one adds nothing.
_KEYS = {"id", "src", "dst", "srcid", "destid", "src_id", "dest_id"}

# Runs are forked from a process that has imported this, so none of them has to build the parser.
parse("0")


@dataclass(frozen=True)
class TransformPlan:
    uses: dict[str, list[str]]
    outputs: dict[str, Layout]
    uses_now: bool
    revision: str
    blank_summary: dict[str, Any]


def check_transform(steps: Sequence[Step], layouts: Mapping[str, Layout]) -> TransformPlan:
    """Raise `Invalid` for all that can be known to be wrong from the graph's tables alone."""
    work = _blank(layouts, is_trial=True)
    outputs = _run(steps, work)
    if not outputs:
        raise Invalid("Every step is a view, so the job would publish nothing.")
    # Columns keep their names from step to step, or gain the prefix of an end.
    read = work.evaluator.properties
    read |= {name.partition("_")[2] for name in read if name.startswith(("src_", "dest_"))}
    uses = {name: sorted(read & {c.name for c in layouts[name].columns}) for name in work.used}
    return TransformPlan(
        dict(sorted(uses.items())),
        {name: output.layout for name, output in outputs.items()},
        work.evaluator.uses_now,
        "".join(work.revisions),
        {"steps": work.summaries},
    )


def estimate_transform(steps: Sequence[Step], tables: Mapping[str, Snapshot]) -> Estimate:
    tally = Tally(tables)
    _run(steps, _blank({name: table.layout for name, table in tables.items()}), tally.add)
    return tally.estimate


def run_transform(
    steps: Sequence[Step], tables: Mapping[str, Snapshot], context: Context
) -> tuple[dict[str, Output], dict[str, Any]]:
    """The tables to publish, and the summary."""
    frames = read_frames(tables)
    evaluator = Evaluator(next(iter(frames.values())).keys, context.now)
    layouts = {name: table.layout for name, table in tables.items()}
    work = Workspace(layouts, frames, evaluator, context, is_trial=False)
    return _run(steps, work), {"steps": work.summaries}


def _blank(layouts: Mapping[str, Layout], is_trial: bool = False) -> Workspace:
    context = Context(datetime.now(timezone.utc), Path(), lambda *_: None)
    return Workspace(layouts, {}, Evaluator(KeyIndex([]), context.now), context, is_trial)


def _run(
    steps: Sequence[Step],
    work: Workspace,
    note: Callable[[Step, list[Made]], None] = lambda *_: None,
) -> dict[str, Output]:
    outputs = {}
    for number, step in enumerate(steps):
        work.context.stage("compute", 0.05 + 0.9 * number / len(steps))
        with blaming(f"step {number + 1} ({step.op})"):
            note(step, results := step.make(work))
            for made in results:
                if made.name in work.made:
                    raise Invalid(f"The job makes '{made.name}' twice. Rename one of them.")
                work.made[made.name] = made.frame
                work.evaluator.properties.update(made.indexes)
                if not step.view:
                    outputs[made.name] = stored(_as_table(made))
                elif made.indexes:
                    raise Invalid("A view is not stored, so it has no indexes.")
    return outputs


def _as_table(made: Made) -> Frame:
    frame = made.frame if made.as_stored else with_ids_as_text(made.frame)
    fields = frame.layout.fields
    for name in made.indexes:
        if name not in fields and name not in _KEYS:
            raise Invalid(f"There is no column {quoted(name)} to index. {choices(name, fields)}")
        if name in fields and fields[name].is_nested:
            raise Invalid(f"'{name}' is a {fields[name].type}, which cannot be indexed.")
    columns = []
    for column in frame.layout.columns:
        indexed = column.name in made.indexes or (made.as_stored and column.indexed)
        columns.append(column.copy(update={"indexed": indexed, "default": None, "backfill": None}))
    layout = Layout(
        shape=frame.layout.shape,
        columns=columns,
        directed=frame.layout.directed,
        sorts_numbers=made.as_stored,
    )
    return Frame(layout, frame.keys, frame.rows, frame.readers)
