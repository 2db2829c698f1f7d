"""Pregel in SQL: each vertex has a state, which messages along its edges change round by round."""

from dataclasses import replace
from itertools import count
from typing import Any, Literal

import pyarrow as pa
import pydantic
from pydantic import StrictInt, StrictStr, root_validator

from graphmill.errors import Invalid
from graphmill.expressions import syntax
from graphmill.expressions.parser import parse, parse_named
from graphmill.expressions.syntax import Call, Node
from graphmill.operators.combining import both_ways
from graphmill.operators.fields import (
    Evaluator,
    Field,
    Fields,
    fields_of,
    holding,
    prefixed,
    triplet_fields,
)
from graphmill.operators.frames import Frame
from graphmill.operators.rounds import Behaviour, Channel, End, Rounds
from graphmill.operators.states import States
from graphmill.operators.steps import EDGES, EDGES_VERTICES, Tables, TableStep
from graphmill.operators.workspace import Workspace
from graphmill.parallel import Array
from graphmill.projection.scope import blaming

_SENDS: dict[str, End] = {"send_to_source": "src", "send_to_destination": "dst"}
_MESSAGE = "It reads `a` (source), `b` (edge), `c` (destination), `a.state` and `c.state`."
_TOTAL = "aggregated_message"
# Updates that keep the best of the state `s` and the message `m`.
_BEST = [
    "{best}(s, m)",
    "{best}(m, s)",
    "{best}(s, coalesce(m, s))",
    "{best}(coalesce(m, s), s)",
    "coalesce({best}(s, m), s)",
    "CASE WHEN m {beats} s THEN m ELSE s END",
    "CASE WHEN s IS NULL OR m {beats} s THEN m ELSE s END",
]
_WORDS = {"min": {"best": "least", "beats": "<"}, "max": {"best": "greatest", "beats": ">"}}


class Pregel(TableStep):
    """`result`: each vertex's state, once no message is sent or no state changes."""

    op: Literal["pregel"]
    edges: Tables = EDGES
    vertices: Tables | None = EDGES_VERTICES
    initial: StrictStr = pydantic.Field(..., description="The first state. It reads the vertex.")
    send_to_source: StrictStr | None = pydantic.Field(None, description=_MESSAGE)
    send_to_destination: StrictStr | None = pydantic.Field(None, description=_MESSAGE)
    aggregate: StrictStr = pydantic.Field(..., description="An aggregate of `msg`: `min(msg)`.")
    update: StrictStr = pydantic.Field(
        ..., description="The next state. It reads `state`, `aggregated_message` and the vertex."
    )
    max_iterations: StrictInt | None = pydantic.Field(
        None, description="The most rounds. Null or -1 sets no limit."
    )

    @root_validator(skip_on_failure=True)
    def _can_run(cls, fields: dict[str, Any]) -> dict[str, Any]:  # noqa: B902
        if all(fields[name] is None for name in _SENDS):
            raise ValueError("give send_to_source, send_to_destination, or both")
        if (most := fields["max_iterations"]) is not None and most < 1 and most != -1:
            raise ValueError(f"max_iterations is {most}; give 1 or more, or -1 for no limit")
        return fields

    def compute(self, work: Workspace) -> Frame:
        vertices, edges = work.graph(self.edges, self.vertices)
        edges, evaluator = both_ways(edges), work.evaluator
        # A state that starts as 0 and has doubles added to it is a double from the start.
        kind, fields = pa.null(), fields_of(vertices)
        while True:
            with blaming("initial"):
                first = evaluator.compile(parse_named(self.initial)[0], fields, kind)
            compiled = _Compiled(self, vertices, edges, evaluator, first.type)
            if (kind := compiled.next_type) == first.type:
                break
        with blaming("initial"):
            states = compiled.states = States(evaluator.values(first, fields, len(vertices)))
        rounds = Rounds(vertices, edges, states, compiled.behaviour, evaluator)
        for done in count(1):
            converged = not rounds.advance()
            if converged or done == self.max_iterations:
                break
        work.summaries[self.result] = {"iterations": done, "converged": converged}
        return vertices.with_columns(dict([holding("result", states.read(slice(None)))]))


class _Compiled:
    """A step's expressions, for states of one type."""

    states: States

    def __init__(
        self, step: Pregel, vertices: Frame, edges: Frame, evaluator: Evaluator, kind: pa.DataType
    ) -> None:
        self._evaluator = evaluator
        own = fields_of(vertices) | {
            "state": replace(_field("state", kind), open=lambda: self.states.read)
        }
        triplet = triplet_fields(edges, vertices, own)
        channels = self._channels(step, triplet)
        with blaming("aggregate"):
            total, alias = parse_named(step.aggregate)
            message = _field("msg", channels[0].program.type)
            aggregate = evaluator.compile_grouped(total, {"msg": message})
        totals = [f"{table}{name}" for table in ("", "m.") for name in (_TOTAL, alias or _TOTAL)]
        received = _field(_TOTAL, aggregate.type)
        self._own, self._totals = own | prefixed("a", own), totals
        with blaming("update"):
            update = parse_named(step.update)[0]
            fields = self._own | dict.fromkeys(totals, received)
            self._update = evaluator.compile(update, fields, kind)
            if self._update.type == pa.null():
                raise Invalid("The state is always null. CAST it to a type.")
        self.next_type = self._update.type
        keeps_best = _keeps_best(total, update, totals) and aggregate.type == kind
        self.behaviour = Behaviour(channels, triplet, aggregate, self._updated, keeps_best)

    def _channels(self, step: Pregel, fields: Fields) -> list[Channel]:
        """Twice, so that the messages of both ends have one type."""
        kind, channels = pa.null(), {}
        for name in [*_SENDS] * 2:
            if (text := getattr(step, name)) is not None:
                with blaming(name):
                    program = self._evaluator.compile(parse_named(text)[0], fields, kind)
                kind, channels[name] = program.type, Channel(name, _SENDS[name], program)
        return list(channels.values())

    def _updated(self, rows: Array, totals: pa.Array) -> pa.Array:
        program = self._update
        fields = {
            name: self._own[name].via(lambda: rows) for name in program.columns & self._own.keys()
        }
        fields |= dict.fromkeys(self._totals, Field.of(self._own["state"].column, lambda: totals))
        with blaming("update"):
            return self._evaluator.values(program, fields, len(rows))


def _field(name: str, kind: pa.DataType) -> Field:
    """One with no rows, to compile against."""
    return replace(Field.of(*holding(name, pa.nulls(0, kind))), type=kind)


def _keeps_best(aggregate: Node, update: Node, totals: list[str]) -> bool:
    short = dict.fromkeys(totals, "m") | dict.fromkeys(["state", "a.state"], "s")

    def shortened(node: Node) -> Node:
        if isinstance(node, Call):
            return Call(node.name, tuple(map(shortened, node.args)))
        return syntax.Column(short.get(node.name, "")) if isinstance(node, syntax.Column) else node

    return any(
        aggregate == parse(f"{name}(msg)") and shortened(update) == parse(form.format(**words))
        for name, words in _WORDS.items()
        for form in _BEST
    )
