"""Rules in the plain form that is checked and run, and the test that they are safe.

Every argument of an atom becomes a variable, with a step that computes or tests it. A rule is safe
if each variable gets its values from a positive atom, or from an assignment of such variables.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from graphmill.errors import choices, quoted
from graphmill.expressions.syntax import Call, Column, Node
from graphmill.rules.formulas import FUNCTION_NAMES
from graphmill.rules.syntax import ANONYMOUS, Applied, Negated, Place, Term, hidden, variables

MAX_ATOMS = 32
MAX_TERMS = 200


@dataclass(frozen=True)
class Atom:
    """A variable is None where any value will do. Null joins with null only if `nulls_match`."""

    predicate: str
    variables: tuple[str | None, ...]
    at: Place
    nulls_match: bool = False

    @property
    def named(self) -> list[str]:
        return [name for name in self.variables if name]


@dataclass(frozen=True)
class Step:
    """Assigns the term to `target` or, with none, keeps the matches for which it is true."""

    node: Node
    at: Place
    target: str | None = None


@dataclass(frozen=True, eq=False)
class Clause:
    """Each step needs only the atoms and earlier steps. A negation needs any of them.

    In a sum, the matches that agree on their `contributors` count once, with their highest value.
    The variables that are `moving` follow an aggregate of the clause's own recursion.
    """

    head: Atom
    atoms: tuple[Atom, ...]
    steps: tuple[Step, ...] = ()
    negations: tuple[Atom, ...] = ()
    contributors: tuple[str, ...] | None = None
    moving: frozenset[str] = frozenset()

    @property
    def matched(self) -> tuple[str, ...]:
        """The variables that tell one match of the body from another."""
        return tuple(dict.fromkeys(name for atom in self.atoms for name in atom.named))

    @property
    def copied(self) -> str | None:
        """The predicate whose facts the clause repeats, if that is all that it does."""
        plain = len(self.atoms) == 1 and not self.steps and not self.negations
        same = plain and self.atoms[0].variables == self.head.variables
        return self.atoms[0].predicate if same else None


def make_clause(
    head: Applied, body: Sequence[Term], predicates: Collection[str], numbers: Iterator[int]
) -> Clause:
    """`numbers` never repeats, and so names the variables that are made here."""
    atoms: list[Atom] = []
    negations: list[Atom] = []
    tests: list[Step] = []
    given: list[Step] = []

    def stand_in(term: Term) -> str:
        if isinstance(term.node, Column):
            return term.node.name
        given.append(Step(term.node, term.at, name := hidden("_", next(numbers))))
        return name

    def positive(applied: Applied) -> Atom:
        names: list[str] = []
        for term in applied.arguments:
            name = term.node.name if isinstance(term.node, Column) else "_"
            if name == "_" or name in names:
                name = hidden(name, next(numbers))
                if term.node != ANONYMOUS:
                    tests.append(Step(Call("=", (Column(name), term.node)), term.at))
            names.append(name)
        return Atom(applied.name, tuple(names), applied.at)

    _check_size(head, body, predicates)
    for term in body:
        applied = term.inner if isinstance(term, Negated) else term
        if not isinstance(applied, Applied) or not _is_atom(applied, predicates):
            tests.append(Step(term.node, term.at))
        elif applied is term:
            atoms.append(positive(applied))
        else:
            names = [None if t.node == ANONYMOUS else stand_in(t) for t in applied.arguments]
            negations.append(Atom(applied.name, tuple(names), applied.at))
    derived = Atom(head.name, tuple(map(stand_in, head.arguments)), head.at)

    bound = {name for atom in atoms for name in atom.named}
    steps = _in_order([*tests, *given], bound)
    for atom in negations:
        _need(atom.named, bound, atom.at, "is only under 'not'. Write _ for any value, or bind it")
    for term in head.arguments:
        _need(variables(term.node), bound, term.at, "has no value. Bind it")
    return Clause(derived, tuple(atoms), tuple(steps), tuple(negations))


def _is_atom(applied: Applied, predicates: Collection[str]) -> bool:
    if applied.name not in predicates and applied.name not in FUNCTION_NAMES:
        raise applied.at.error(undefined(applied.name, predicates))
    return applied.name in predicates


def undefined(predicate: str, predicates: Collection[str]) -> str:
    return f"no fact, rule or @bind defines {quoted(predicate)}. {choices(predicate, predicates)}"


def _check_size(head: Applied, body: Sequence[Term], predicates: Collection[str]) -> None:
    calls = [term.inner if isinstance(term, Negated) else term for term in body]
    atoms = [call for call in calls if isinstance(call, Applied) and call.name in predicates]
    terms = len(body) - len(atoms) + sum(len(atom.arguments) for atom in (head, *atoms))
    if len(atoms) > MAX_ATOMS or terms > MAX_TERMS:
        raise head.at.error(
            f"a rule may have {MAX_ATOMS} atoms, and {MAX_TERMS} arguments and conditions. "
            "Split this one in two."
        )


def _in_order(waiting: list[Step], bound: set[str]) -> list[Step]:
    """As written, but each step after the assignments that it needs. Adds those to `bound`."""
    needs = {id(step): set(variables(step.node)) for step in waiting}
    steps = []
    while waiting:
        for place, step in enumerate(waiting):
            missing = needs[id(step)] - bound
            if ready := _as_assignment(step, missing) if missing else step:
                steps.append(ready)
                bound |= {ready.target} if ready.target else set()
                del waiting[place]
                break
        else:
            # The last variable of an equation is more likely to be the slip than its first.
            _need(variables(waiting[0].node)[::-1], bound, waiting[0].at, "has no value. Bind it")
    return steps


def equation_sides(node: Node) -> Iterator[tuple[str, Node]]:
    """Each way in which the node reads as `variable = term`, with the variable not in the term."""
    if isinstance(node, Call) and node.name == "=":
        for side, other in (node.args, node.args[::-1]):
            if isinstance(side, Column) and side.name not in ("_", *variables(other)):
                yield side.name, other


def _as_assignment(step: Step, missing: set[str]) -> Step | None:
    for name, term in equation_sides(step.node):
        if missing == {name} and not step.target:
            return Step(term, step.at, name)
    return None


def _need(names: Sequence[str], bound: set[str], at: Place, fault: str) -> None:
    for name in names:
        if name == "_":
            raise at.error("the rule is unsafe: _ can only be an argument of an atom in the body.")
        if name not in bound:
            raise at.error(
                f"the rule is unsafe: {quoted(name)} {fault} in a positive atom of the body, or "
                "with an assignment."
            )
