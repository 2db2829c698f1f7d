"""Runs an algorithm of the catalogue on edges that are in memory."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphmill.algorithms.tasks import Context, Task, run_task
from graphmill.operators.frames import Frame, frame_over
from graphmill.operators.storing import stored
from graphmill.parallel import Array
from graphmill.tables.layout import Layout
from graphmill.tables.snapshot import Snapshot, Version


def run_algorithm(
    name: str,
    parameters: Mapping[str, Any],
    edges: Frame,
    context: Context,
    vertices: Array | None = None,
    weight: str | None = None,
) -> tuple[Frame, dict[str, Any]]:
    """The answer and its summary. `vertices` includes the edges' ends, which are the default."""
    edge_sets = [{"label": "edges", "weight": weight}]
    task = Task(algorithm=name, parameters=parameters, edge_sets=edge_sets)
    return run_on_frame(task, edges, context, vertices)


def run_on_frame(
    task: Task, edges: Frame, context: Context, vertices: Array | None = None
) -> tuple[Frame, dict[str, Any]]:
    """The frame stands for the task's one edge set."""
    (chosen,) = task.edge_sets
    weights = tuple(column for column in edges.layout.columns if column.name == chosen.weight)
    layout = Layout(
        shape="edges", columns=weights, directed=edges.layout.directed, sorts_numbers=False
    )
    segment = stored(Frame(layout, edges.keys, edges.links, edges.readers), vertices).segment
    table = Snapshot(chosen.label, layout, Version(0, context.now, 0), [segment])
    outcome = run_task(task, {chosen.label: table}, context)
    moves = edges.keys.locate(outcome.segment.keys).astype(np.uint32)
    return frame_over(outcome.segment, outcome.layout, edges.keys, moves), outcome.summary
