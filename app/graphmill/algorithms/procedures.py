"""Declares a user's own algorithm from one function, and checks what that function gives."""

import inspect
import logging
import traceback
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from graphmill import kernel_cache, olap
from graphmill.algorithms.declaration import (
    NATIVE,
    Algorithm,
    Answer,
    AnyAlgorithm,
    Context,
    Parameters,
    Size,
    VertexId,
)
from graphmill.datatypes import RESERVED_COLUMNS
from graphmill.errors import GraphmillError, Invalid, quoted
from graphmill.inputs import Name
from graphmill.projection.graph import Projection
from graphmill.tables.layout import Column, Layout

__all__ = ["Parameters", "Run", "VertexId", "procedure"]

_log = logging.getLogger(__name__)


class NoSummary(BaseModel):
    pass


@dataclass(frozen=True)
class Run:
    """What a procedure is given beside the graph. It may set the fields of `summary`."""

    parameters: Any
    summary: Any
    progress: Callable[[float], None]
    _projection: Projection

    def vertex(self, id: str) -> int:
        """The graph's number for a `label#key` id. Numbers are in id order."""
        return self._projection.position_of(id, "vertex")

    def vertices(self, label: str) -> range:
        """The numbers of a label's vertices."""
        return range(self._projection.vertex_count)[self._projection.keys.span(label)]


Procedure = Callable[[olap.Graph, Run], Mapping[str, Any]]


def procedure(
    *,
    columns: Mapping[str, str],
    indexed: Collection[str] = (),
    parameters: type[Parameters] = Parameters,
    summary: type[BaseModel] = NoSummary,
    weights: bool = False,
    shape: Literal["vertices", "edges"] = "vertices",
) -> Callable[[Procedure], AnyAlgorithm]:
    """The function's name is the algorithm's, and its docstring the description.

    It returns an array for each of `columns`, with a value for each vertex. With the shape
    "edges" it also returns `src` and `dst`, and all have a value for each row.
    """
    declared = [Column(name=name, type=columns[name], indexed=name in indexed) for name in columns]
    for name in map(Name.check, columns):
        if name in RESERVED_COLUMNS:
            raise ValueError(f"Every row may have a field '{name}'. Give the column another name.")
    for name in set(indexed) - set(columns):
        raise ValueError(f"{quoted(name)} is indexed, but is not one of the columns.")
    if not issubclass(parameters, Parameters):
        raise TypeError(f"{parameters.__name__} must be a subclass of Parameters.")
    layout = Layout(shape=shape, columns=tuple(declared))
    # An empty graph's summary is its defaults, so every field needs one.
    summary()

    def memory(_: Parameters, size: Size, engine: str) -> int:
        return (40 + 28 * len(declared)) * size.vertices + (28 if size.weighted else 4) * size.arcs

    def declare(function: Procedure) -> AnyAlgorithm:
        def run(graph: Projection, given: Parameters, engine: str, context: Context) -> Answer:
            return _call(function, layout, Run(given, summary(), context.computing, graph), context)

        return Algorithm(
            name=Name.check(function.__name__),
            title=function.__name__.replace("_", " ").capitalize(),
            description=" ".join((inspect.getdoc(function) or "").split()),
            parameters=parameters,
            summary=summary,
            engines=(NATIVE,),
            takes_weights=weights,
            columns=lambda *_: declared,
            memory=memory,
            run=run,
            shape=shape,
            revision=kernel_cache.stamp(Path(inspect.getfile(function))),
        )

    return declare


def _call(function: Procedure, layout: Layout, run: Run, context: Context) -> Answer:
    context.stage("load", 0.1)
    graph = run._projection
    whole = olap.Graph(graph.outgoing, graph.incoming)
    context.computing()
    try:
        given = function(whole, run)
        summary = type(run.summary)(**run.summary.dict())
    except (GraphmillError, MemoryError):
        raise
    except Exception as error:
        _log.exception("The algorithm '%s' failed.", function.__name__)
        file = inspect.getfile(function)
        frames = [at for at in traceback.extract_tb(error.__traceback__) if at.filename == file]
        place = f" at {Path(file).name}, line {frames[-1].lineno}" if frames else ""
        cause = f"{type(error).__name__}: {str(error)[:1000]}"
        raise Invalid(f"The algorithm '{function.__name__}' failed{place} with {cause}") from None
    try:
        columns = _checked(given, layout, graph.vertex_count)
    except ValueError as error:
        raise Invalid(f"The algorithm '{function.__name__}' {error}. Mend its code.") from None
    ends = (columns.pop("src"), columns.pop("dst")) if layout.shape == "edges" else None
    return Answer(graph.keys, columns, summary, ends)


def _checked(given: object, layout: Layout, count: int) -> dict[str, Any]:
    wanted = {name: column for name, column in layout.fields.items() if name != "id"}
    if not isinstance(given, Mapping) or given.keys() != wanted.keys():
        what = list(given) if isinstance(given, Mapping) else type(given).__name__
        raise ValueError(f"must return a dict with the keys {list(wanted)}, not {what}")
    columns = {name: _as_column(given[name], column, count) for name, column in wanted.items()}
    size = count if layout.shape == "vertices" else len(columns["src"])
    for name, values in columns.items():
        if len(values) != size:
            raise ValueError(f"gave {len(values):,} values in '{name}' for {size:,} rows")
    return columns


def _as_column(given: Any, column: Column, count: int) -> Any:
    """NumPy's masked values and Python's None are nulls."""
    try:
        values = given.data() if isinstance(given, olap.ParallelVector) else given
        values = pa.array(values).cast(pa.int64() if column.type == "id" else column.arrow_type)
    except (pa.ArrowException, TypeError, OverflowError) as error:
        raise ValueError(f"gave values in '{column.name}' that are not {column.type}: {error}")
    if column.type != "id":
        return values
    numbers = values.fill_null(-1).to_numpy()
    if len(numbers) and not 0 <= numbers.min() <= numbers.max() < count:
        raise ValueError(f"gave values in '{column.name}' that are not vertices of the graph")
    return numbers.astype(np.uint32)
