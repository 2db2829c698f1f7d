"""Works out the kind of every argument of every predicate, and types each clause's steps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count

import pyarrow as pa

from graphmill.errors import Invalid, quoted
from graphmill.expressions.program import Program as Expression
from graphmill.expressions.program import compile_grouped
from graphmill.expressions.syntax import Call, Column, Literal
from graphmill.rules import kinds
from graphmill.rules.aggregates import UNION, Gathering
from graphmill.rules.clauses import Atom, Clause, Step, equation_sides
from graphmill.rules.formulas import Formula, Typing, converted
from graphmill.rules.graph_functions import Analysis
from graphmill.rules.kinds import BOOL, DOUBLE, INT, STRING, UNKNOWN, VERTEX, Kind, describe
from graphmill.rules.program import Facts, Program
from graphmill.rules.strata import settle
from graphmill.rules.syntax import Place, hidden, shown, variables
from graphmill.rules.trends import misuse


@dataclass(frozen=True, eq=False)
class Computation:
    """A typed step. Where it is an equation, `solutions` can give a join its key instead."""

    formula: Formula
    reads: frozenset[str]
    target: str | None
    at: Place
    solutions: Sequence["Computation"] = ()

    @property
    def is_simple(self) -> bool:
        """Whether it only compares or copies, and so cannot fail."""
        node = self.formula.node
        plain = not any(isinstance(arg.node, Call) for arg in self.formula.args)
        return not isinstance(node, Call) or (plain and node.name[0] in "=!<>")


@dataclass(frozen=True)
class TypedClause:
    """The variables of the head and the negations have the kinds of their predicates."""

    clause: Clause
    computations: Sequence[Computation]


@dataclass
class Types:
    typing: Typing
    kinds: dict[str, list[Kind]]
    clauses: dict[Clause, TypedClause] = field(default_factory=dict)

    def aggregate(self, gathering: Gathering) -> Expression:
        """It reads the column `value`."""
        kind = kinds.arrow_type(self.kinds[gathering.matches][-1], UNKNOWN)
        node = Call(gathering.function, (Column("value"),))
        return compile_grouped(node, {"value": kind}, self.typing.now)


def infer(program: Program, bound: Mapping[str, list[Kind]], typing: Typing) -> Types:
    """`bound` has the kinds of each of the program's bindings."""
    types = Types(typing, dict(bound))
    for stratum in program.strata:
        if (name := stratum.predicates[0]) in program.sources:
            with program.sources[name].at.blamed():
                types.kinds[name] = bound.get(name) or _source_kinds(types, program, name)
        for clause in stratum.clauses:
            types.kinds[clause.head.predicate] = [UNKNOWN] * len(clause.head.variables)
        settle(stratum, partial(_widen_head, types))
        types.clauses |= {clause: _typed(types, clause) for clause in stratum.clauses}
    for name, merge in program.merges.items():
        kind = types.kinds[name][merge.position]
        if kinds.parts(kind) or (merge.how == "sum" and kind not in (INT, DOUBLE, UNKNOWN)):
            raise merge.at.error(f"this aggregate cannot take {describe(kind)}.")
    return types


def _source_kinds(types: Types, program: Program, name: str) -> list[Kind]:
    source = program.sources[name]
    if isinstance(source, Analysis):
        return source.kinds(types.kinds[source.edges], types.typing.kind_of(source.source))
    if isinstance(source, Gathering):
        *group, value = types.kinds[source.matches]
        is_union = source.function == UNION
        kind = kinds.bounded(pa.large_list(value)) if is_union else types.aggregate(source).type
        return [*group[: source.width], kind]
    assert isinstance(source, Facts)
    found = [UNKNOWN] * len(source.rows[0].arguments)
    for row in source.rows:
        for position, term in enumerate(row.arguments):
            assert isinstance(term.node, Literal)
            with term.at.blamed():
                kind = types.typing.kind_of(term.node.value)
                found[position] = _wider(row.name, position, found[position], kind)
    return found


def _wider(predicate: str, position: int, known: Kind, kind: Kind) -> Kind:
    if (wider := kinds.common(known, kind)) is None:
        raise Invalid(
            f"argument {position + 1} of {quoted(shown(predicate))} is {describe(kind)} here, and "
            f"{describe(known)} elsewhere. Convert one, with a function such as as_string."
        )
    return wider


def _widen_head(types: Types, clause: Clause) -> bool:
    scope, head = _scope(types, clause)[0], clause.head
    before = types.kinds[head.predicate]
    with head.at.blamed():
        pairs = enumerate(zip(before, head.named))
        after = [_wider(head.predicate, at, known, scope[name]) for at, (known, name) in pairs]
    types.kinds[head.predicate] = after
    return after != before


def _scope(types: Types, clause: Clause) -> tuple[dict[str, Kind], list[Formula]]:
    """The kind of each variable, and the formula of each step."""
    scope: dict[str, Kind] = {}
    for atom in clause.atoms:
        for name, kind in zip(atom.named, types.kinds[atom.predicate]):
            if (wider := kinds.common(known := scope.get(name, kind), kind)) is None:
                raise _mismatch(atom, name, known, kind)
            # Only the text of a vertex can join with one.
            scope[name] = VERTEX if VERTEX in (known, kind) else wider
    formulas = []
    for step in clause.steps:
        with step.at.blamed():
            formulas.append(formula := types.typing.compile(step.node, scope))
        if step.target:
            scope[step.target] = formula.kind
        elif formula.kind not in (BOOL, UNKNOWN):
            raise step.at.error(f"this is {describe(formula.kind)}, not an atom or a condition.")
    return scope, formulas


def _typed(types: Types, clause: Clause) -> TypedClause:
    scope, formulas = _scope(types, clause)
    first: dict[str, Kind] = {}
    for atom in clause.atoms:
        for name, kind in zip(atom.named, types.kinds[atom.predicate]):
            if not kinds.alike(first.setdefault(name, kind), kind):
                raise _mismatch(atom, name, first[name], kind)
            first[name] = kinds.common(first[name], kind)
    _keep_id_order(types, clause, scope, formulas)
    computations, numbers = [], count()
    for step, formula in zip(clause.steps, formulas):
        solutions = [] if step.target else list(_solutions(types.typing, step, scope))
        reads = frozenset(variables(step.node))
        computations.append(Computation(formula, reads, step.target, step.at, solutions))

    def fitted(atom: Atom) -> Atom:
        names = list(atom.variables)
        for position, (name, kind) in enumerate(zip(atom.variables, types.kinds[atom.predicate])):
            if name and not kinds.alike(scope[name], kind):
                if kinds.common(scope[name], kind) != kind:
                    raise _mismatch(atom, name, scope[name], kind)
                formula = converted(types.typing.compile(Column(name), scope), kind)
                names[position] = target = hidden("converted", next(numbers))
                computations.append(Computation(formula, frozenset([name]), target, atom.at))
        return replace(atom, variables=tuple(names))

    negations = tuple(map(fitted, clause.negations))
    return TypedClause(replace(clause, head=fitted(clause.head), negations=negations), computations)


def _keep_id_order(
    types: Types, clause: Clause, scope: Mapping[str, Kind], formulas: Sequence[Formula]
) -> None:
    """A vertex that falls in id order, from v#10 to v#9, may rise as text."""

    def mixes(formula: Formula) -> bool:
        own = {arg.kind for arg in formula.args}
        return {VERTEX, STRING} <= own or any(map(mixes, formula.args))

    moving, head = {name for name in clause.moving if scope[name] == VERTEX}, clause.head
    for step, formula in zip(clause.steps, formulas):
        if moving.intersection(variables(step.node)) and mixes(formula):
            raise misuse(step.at, "a vertex read as text")
    for name, kind in zip(head.named, types.kinds[head.predicate]):
        if name in moving and kind == STRING:
            raise misuse(head.at, "a vertex kept as text")


def _solutions(typing: Typing, step: Step, scope: Mapping[str, Kind]) -> Iterator[Computation]:
    for name, node in equation_sides(step.node):
        if kinds.alike(scope[name], (formula := typing.compile(node, scope)).kind):
            yield Computation(formula, frozenset(variables(node)), name, step.at)


def _mismatch(atom: Atom, name: str, one: Kind, other: Kind) -> Invalid:
    subject = "an argument" if shown(name) == "_" else quoted(shown(name))
    return atom.at.error(
        f"{subject} cannot be both {describe(one)} and {describe(other)}. Convert one side first, "
        "with a function such as as_double or as_string."
    )
