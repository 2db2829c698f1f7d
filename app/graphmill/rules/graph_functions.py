"""The `#` functions. Each numbers a predicate's nodes in order and calls the catalogue."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import ValidationError

from graphmill.algorithms.catalogue import find_algorithm
from graphmill.algorithms.declaration import Context
from graphmill.errors import Invalid, choices, quoted
from graphmill.expressions.syntax import Value
from graphmill.operators.algorithms import run_algorithm
from graphmill.operators.frames import Frame
from graphmill.parallel import Array
from graphmill.rules import kinds
from graphmill.rules.kinds import DOUBLE, INT, UNKNOWN, Kind, describe
from graphmill.rules.nodes import LABEL, Nodes
from graphmill.rules.ordering import reordered, sort_rows
from graphmill.rules.syntax import GraphCall, Place
from graphmill.rules.values import Values


@dataclass(frozen=True)
class _Function:
    """`options` gives each option's parameter. `columns` are those of the answer."""

    algorithm: str
    columns: tuple[str, ...]
    options: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, Any] = field(default_factory=dict)


_COMPONENTS = _Function("wcc", ("id", "members"), {"sort_component": "", "component_id": ""})
_PATH_OPTIONS = {"self_loops": "selfLoops", "all_paths": "allPaths", "max_depth": "maxDepth"}
_FUNCTIONS = {
    "TC": _Function("transitive_closure", ("src", "dst")),
    "PATHS": _Function("paths", ("src", "dst"), {"visited": "visited", **_PATH_OPTIONS}),
    "ASP": _Function("all_shortest_paths", ("src", "dst", "distance")),
    "SSSP": _Function("sssp", ("id", "distance")),
    "BFS": _Function("bfs", ("id", "distance")),
    "CC": _COMPONENTS,
    "WCC": _COMPONENTS,
    "TRI": _Function("triangles", ("src", "dst", "third")),
    "DC": _Function("degree", ("id", "score"), {"type": "type"}),
    "BC": _Function("betweenness", ("id", "score"), {"sample": "sample", "seed": "seed"}),
    "PR": _Function(
        "pagerank",
        ("id", "score"),
        {"damping": "dampingFactor", "tolerance": "tolerance"},
        {"tolerance": 0.0001, "dangling": "redistribute", "maxIteration": 10_000},
    ),
}
_WEIGHTED, _FROM_SOURCE = ("ASP", "SSSP"), ("SSSP", "BFS")
_LISTS = ("members", "visited")


@dataclass(frozen=True)
class Analysis:
    """A call of a graph function whose constants have been checked."""

    function: str
    edges: str
    columns: tuple[str, ...]
    parameters: dict[str, Any]
    source: Value
    at: Place

    @classmethod
    def of(cls, call: GraphCall) -> "Analysis":
        name, given = call.function, call.constants
        if name not in _FUNCTIONS:
            known = [f"#{each}" for each in _FUNCTIONS]
            raise Invalid(
                f"there is no function #{name[:80]}. {choices(f'#{name.upper()}', known)}"
            )
        function = _FUNCTIONS[name]
        extra = "a source" if name in _FROM_SOURCE else "its options" if function.options else ""
        if len(given) > bool(extra) or None in given or (name == "SSSP" and not given):
            raise Invalid(
                f"#{name} takes a predicate{extra and ' and ' + extra}, and nothing else."
            )
        options = _read_options(name, given[0]) if given and function.options else {}
        parameters = {function.options[o]: value for o, value in options.items()}
        parameters.pop("", None)
        columns = (*function.columns, *(["visited"] if options.get("visited") else []))
        if options.get("component_id"):
            columns = ("id", "component_id", "members")
        source = given[0] if given and name in _FROM_SOURCE else None
        return cls(
            name, call.edges, columns, {**function.parameters, **parameters}, source, call.at
        )

    def kinds(self, edges: Sequence[Kind], source: Kind) -> list[Kind]:
        """The kinds of the answer, given those of the edges and of the source."""
        if len(edges) not in ((2, 3) if self.function in _WEIGHTED else (2,)):
            form = "(From, To, Weight)" if self.function in _WEIGHTED else "(From, To)"
            raise Invalid(f"#{self.function} needs {self.edges}{form}, not {len(edges)} arguments.")
        if (node := kinds.common(edges[0], edges[1])) is None:
            ends = " and ".join(map(describe, edges[:2]))
            raise Invalid(f"the two ends of '{self.edges}' must have one type, not {ends}.")
        weight = edges[2] if edges[2:] else INT
        if weight not in (INT, DOUBLE, UNKNOWN):
            raise Invalid(f"the weights of '{self.edges}' are {describe(weight)}, not numbers.")
        identity = kinds.parts(node)[0] if kinds.field_names(node) else node
        if kinds.common(identity, source) is None:
            raise Invalid(f"the source is {describe(source)}, and no node is {describe(identity)}.")
        special = {"distance": weight, "score": DOUBLE} | dict.fromkeys(_LISTS, pa.large_list(node))
        return [kinds.bounded(special.get(column, node)) for column in self.columns]

    def run(
        self, edges: Sequence[Array], given: Sequence[Kind], values: Values, context: Context
    ) -> list[Array]:
        nodes = Nodes(edges, given, values)
        if not len(nodes.words):
            return [nodes.words] * len(self.columns)
        algorithm, parameters = _FUNCTIONS[self.function].algorithm, dict(self.parameters)
        if self.function in _FROM_SOURCE:
            start = 0 if self.source is None else nodes.number_of(self.source)
            parameters |= {"sourceIdLabel": LABEL, "sourceIdValue": start}
        if self.columns[0] == "src":
            parameters["maxRows"] = max(1, values.budget.facts_left)
        try:
            answer, _ = run_algorithm(
                algorithm, parameters, nodes.frame, context, weight=nodes.weight
            )
        except Invalid as error:
            if "maxRows" in error.message:
                raise values.budget.too_large() from None
            raise Invalid(nodes.spelled(error.message)) from None
        if self.function in _FROM_SOURCE:
            answer = answer.filtered(np.asarray(answer.column("reachable")))
        values.budget.spend(len(answer))
        return [_READERS.get(name, _nodes)(answer, name, nodes) for name in self.columns]


def _read_options(function: str, text: Value) -> dict[str, Any]:
    known, options = _FUNCTIONS[function].options, {}
    if not isinstance(text, str):
        raise Invalid(f'the options of #{function} are text, such as "{next(iter(known))}=…".')
    for part in filter(str.strip, text.split(",")):
        name, _, written = (each.strip() for each in part.partition("="))
        if name not in known:
            raise Invalid(f"#{function} has no option {quoted(name)}. {choices(name, known)}")
        try:
            value = orjson.loads(written)
        except orjson.JSONDecodeError:
            value = written
        if fault := _fault(function, name, value):
            raise Invalid(f"the option {name} of #{function} cannot be {quoted(written)}: {fault}.")
        options[name] = value
    return options


def _fault(function: str, option: str, value: Any) -> str | None:
    if not (parameter := _FUNCTIONS[function].options[option]):
        return None if isinstance(value, bool) else "it must be true or false"
    try:
        find_algorithm(_FUNCTIONS[function].algorithm).parameters.parse_obj({parameter: value})
    except ValidationError as error:
        return str(error.errors()[0]["msg"])
    return None


def _nodes(answer: Frame, name: str, nodes: Nodes) -> Array:
    return reordered(nodes.words, answer.column(name).to_numpy())


def _numbers(answer: Frame, name: str, nodes: Nodes) -> Array:
    return nodes.values.encode(answer.column(name))


def _members(answer: Frame, name: str, nodes: Nodes) -> Array:
    """Each component's list is stored once, however many rows have it."""
    lowest = answer.column("component_id").to_numpy()
    order, first = sort_rows([lowest.astype(np.int64)], len(lowest))
    offsets = np.append(np.flatnonzero(first), len(first))
    lists = np.empty(len(lowest), np.int64)
    lists[reordered(lowest, order)[first]] = nodes.values.pack(
        reordered(nodes.words, order), offsets
    )
    return reordered(lists, lowest)


def _visited(answer: Frame, name: str, nodes: Nodes) -> Array:
    paths = answer.column(name)
    numbers = pc.utf8_ltrim(paths.flatten(), f"{LABEL}#").cast(pa.uint32()).to_numpy()
    offsets = paths.offsets.to_numpy()
    return nodes.values.pack(reordered(nodes.words, numbers), offsets - offsets[0])


_READERS: dict[str, Callable[[Frame, str, Nodes], Array]] = {
    "distance": _numbers,
    "score": _numbers,
    "members": _members,
    "visited": _visited,
}
