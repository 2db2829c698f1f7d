"""Checks a program against a graph's tables, and runs it on them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from graphmill.algorithms.declaration import Context
from graphmill.datatypes import ARROW_TYPES, KeyType
from graphmill.formats.options import InputFile
from graphmill.formats.scratch import Scratch
from graphmill.operators.frames import Frame, read_frames
from graphmill.parallel import Array
from graphmill.rules.bindings import read_file
from graphmill.rules.evaluation import Evaluation
from graphmill.rules.formulas import Typing
from graphmill.rules.inference import Types, infer
from graphmill.rules.kinds import VERTEX
from graphmill.rules.limits import Bounds, Budget
from graphmill.rules.outputs import keyed_predicates, output_frame, output_layout
from graphmill.rules.program import Program
from graphmill.rules.values import Values
from graphmill.storage.keys import KeyIndex, LabelKeys, union
from graphmill.storage.sorting import gather
from graphmill.tables.layout import Layout
from graphmill.tables.snapshot import Snapshot

_OTHER_END = {"src": "dst", "dst": "src"}


class Summary(BaseModel):
    facts: int = Field(0, description="What the run used of `max_facts`.")
    rounds: int = Field(0, description="The rounds of recursion that found new facts.")
    skipped_file_rows: int = Field(0, description="Rows of bound files that gave no fact.")


@dataclass(frozen=True)
class Checked:
    """`uses` has each table that is read, with the properties needed of it."""

    uses: dict[str, list[str]]
    outputs: dict[str, Layout]
    uses_now: bool


def check_program(program: Program, layouts: Mapping[str, Layout]) -> Checked:
    """A file is not read, so whatever depends on the types of its columns is checked in the run."""
    bound = {name: binding.kinds(layouts) for name, binding in program.bindings.items()}
    uses: dict[str, list[str]] = {}
    for binding in program.bindings.values():
        if not binding.is_file:
            wanted = {*uses.get(binding.source, ()), *binding.fields(layouts)}
            uses[binding.source] = sorted(wanted - set(layouts[binding.source].id_fields))
    # A result may hold vertices of any label.
    read = [layouts[name] for name in uses]
    labels = _labels(layouts.values() if any(layout.is_result for layout in read) else read)
    types = infer(program, bound, Typing(labels, datetime.now(timezone.utc)))
    return Checked(uses, _output_layouts(program, types, layouts), types.typing.uses_now)


def run_program(
    program: Program,
    tables: Mapping[str, Snapshot],
    fetch: Callable[[str], InputFile],
    scratch: Scratch,
    bounds: Bounds,
    context: Context,
) -> tuple[dict[str, Frame], Summary]:
    """`fetch` gives the file of a name that the program binds."""
    context.stage("read", 0)
    frames, layouts = read_frames(tables), {name: each.layout for name, each in tables.items()}
    files, bound, summary = {}, {}, Summary()
    for name, binding in program.bindings.items():
        bound[name] = binding.kinds(layouts)
        if binding.is_file and name in program.needed:
            with binding.at.blamed():
                files[name], skipped = read_file(binding, fetch(binding.source), scratch)
            bound[name] = [column.type for column in files[name]]
            summary.skipped_file_rows += skipped

    stored = next((frame.keys for frame in frames.values()), KeyIndex([]))
    labels = _labels(layouts.values())
    labels |= {name: "string" if keys.is_text else "int64" for name, keys in stored.parts.items()}
    types = infer(program, bound, Typing(labels, context.now))
    vertices, moves = _with_named(stored, types.typing)

    def read(name: str) -> Sequence[pa.Array]:
        if (binding := program.bindings[name]).is_file:
            return files.pop(name)
        columns = _facts_of(frames[binding.source], binding.fields(layouts))
        if len(vertices) == len(stored):
            return columns
        return [pa.array(gather(moves, c.to_numpy())) if c.type == VERTEX else c for c in columns]

    values = Values(vertices, Budget(bounds))
    (evaluation := Evaluation(program, types, values, read, context)).run()
    facts = {each.predicate: evaluation.facts[each.predicate].columns for each in program.outputs}
    del evaluation
    context.stage("index", 0.8)
    outputs = {}
    for output, layout in zip(program.outputs, _output_layouts(program, types, layouts).values()):
        with output.at.blamed():
            name = output.predicate
            outputs[name] = output_frame(output, layout, facts.pop(name), types.kinds[name], values)
    summary.facts, summary.rounds = values.budget.facts, values.budget.rounds
    return outputs, summary


def is_two_way(layout: Layout) -> bool:
    return layout.shape == "edges" and not layout.directed


def _facts_of(frame: Frame, fields: Sequence[str]) -> list[pa.Array]:
    """An undirected edge is a fact each way round, unless it is a loop."""
    if not is_two_way(frame.layout):
        return [frame.column(name) for name in fields]
    turned = pc.not_equal(frame.column("src"), frame.column("dst"))
    return [
        pa.concat_arrays([frame.column(name), frame.column(other).filter(turned)])
        for name in fields
        for other in [_OTHER_END.get(name, name)]
    ]


def _labels(layouts: Iterable[Layout]) -> dict[str, KeyType]:
    return {end.label: end.key_type for layout in layouts for end in layout.ends}


def _with_named(stored: KeyIndex, typing: Typing) -> tuple[KeyIndex, Array]:
    """The vertices with those that constants name, and where each stored one is among them."""
    named = [
        LabelKeys(label, pa.array(sorted(keys), ARROW_TYPES[typing.labels[label]]))
        for label, keys in typing.named.items()
    ]
    vertices, (moves, _) = union([stored, KeyIndex(named)])
    return vertices, moves


def _output_layouts(
    program: Program, types: Types, layouts: Mapping[str, Layout]
) -> dict[str, Layout]:
    keyed = keyed_predicates(program, layouts)
    return {
        each.predicate: output_layout(each, types.kinds[each.predicate], each.predicate in keyed)
        for each in program.outputs
    }
