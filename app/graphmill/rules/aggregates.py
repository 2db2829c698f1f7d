"""Rewrites a rule with aggregates as plain clauses over predicates that merge their facts.

A merging predicate holds one value for each group of its other arguments, and updates it as matches
come, which also works in recursion. The remaining aggregates gather all the matches first.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from graphmill.expressions.functions import AGGREGATES
from graphmill.expressions.syntax import Call, Column, Literal, Node
from graphmill.rules.clauses import Atom, Clause, Step
from graphmill.rules.syntax import CONTRIBUTORS, Place, hidden, variables

UNION = "munion"
_PLAIN = ("min", "max", "sum", "count", "avg")
_NAMES = {name: name for name in (*AGGREGATES, UNION)} | {f"m{name}": name for name in _PLAIN}


@dataclass(frozen=True)
class Merge:
    """`how` is min, max or sum, and `position` the argument that holds the value."""

    how: str
    position: int
    at: Place = field(compare=False)


@dataclass(frozen=True)
class Gathering:
    """An aggregate of the last argument of `matches`, grouped by its first `width` arguments."""

    function: str
    matches: str
    width: int
    at: Place


@dataclass
class Rewriting:
    numbers: Iterator[int]
    clauses: list[Clause] = field(default_factory=list)
    merges: dict[str, Merge] = field(default_factory=dict)
    gatherings: dict[str, Gathering] = field(default_factory=dict)

    def add(self, clauses: Sequence[Clause]) -> None:
        """Where a predicate's aggregates all keep the best of one argument, so does all of it."""
        lifted = [self._lift(clause) for clause in clauses]
        wishes: dict[str, set[Merge | None]] = defaultdict(set)
        for clause, found in lifted:
            if found:
                wishes[clause.head.predicate].add(_best_kept(clause, found))
        for predicate, (merge, *others) in wishes.items():
            if merge and not others:
                self.merges[predicate] = merge
        for clause, found in lifted:
            if found:
                self._split(clause, found)
            else:
                self.clauses.append(clause)

    def _lift(self, clause: Clause) -> tuple[Clause, dict[str, Step]]:
        """The clause with a variable in place of each aggregate, and those aggregates."""
        found: dict[str, Step] = {}

        def lifted(node: Node, at: Place) -> Node:
            if _is_aggregate(node):
                found[name := hidden("_", next(self.numbers))] = Step(node, at)
                return Column(name)
            if isinstance(node, Call):
                return Call(node.name, tuple(lifted(arg, at) for arg in node.args))
            return node

        steps = []
        for step in clause.steps:
            if step.target and _is_aggregate(step.node):
                found[step.target] = step
            else:
                steps.append(replace(step, node=lifted(step.node, step.at)))
        return replace(clause, steps=tuple(steps)), found

    def _split(self, clause: Clause, found: dict[str, Step]) -> None:
        late, before, after = set(found), [], []
        for step in clause.steps:
            if late.isdisjoint(variables(step.node)):
                before.append(step)
            else:
                after.append(step)
                late |= {step.target} if step.target else set()
        early = tuple(atom for atom in clause.negations if late.isdisjoint(atom.named))
        negations = tuple(atom for atom in clause.negations if atom not in early)
        body = Clause(clause.head, clause.atoms, tuple(before), early)
        for step in found.values():
            if not late.isdisjoint(variables(step.node)):
                raise step.at.error("an aggregate cannot read another. Use two rules.")

        if clause.head.predicate in self.merges and not after and not negations:
            ((name, step),) = found.items()
            self.clauses.append(_giving(body, clause.head, name, _parts(step)[1], step.at))
            return
        group = tuple(name for name in dict.fromkeys(clause.head.named) if name not in late)
        totals = tuple(self._total(body, group, name, step) for name, step in found.items())
        read = {name for step in after for name in variables(step.node)}
        read |= {name for atom in negations for name in atom.named}
        if singles := sorted(read - late - set(group)):
            # What follows the aggregate also reads single matches, so those are kept beside it.
            matches = self._atom(clause.head, (*group, *singles))
            self.clauses.append(replace(body, head=matches))
            totals = (matches, *totals)
        self.clauses.append(Clause(clause.head, totals, tuple(after), negations))

    def _total(self, body: Clause, group: tuple[str, ...], name: str, step: Step) -> Atom:
        """An atom that has the aggregate's value, as `name`, for each group."""
        how, value, contributors = _parts(step)
        told = {*group, *(each.name for each in contributors or () if isinstance(each, Column))}
        if contributors is not None and not told.issuperset(body.matched):
            # Each contributor counts once, with its highest value.
            named = [Step(node, step.at, hidden("_", next(self.numbers))) for node in contributors]
            shares = self._atom(body.head, (*group, *(str(each.target) for each in named), name))
            self.merges[shares.predicate] = Merge("max", len(shares.variables) - 1, step.at)
            body = replace(body, steps=(*body.steps, *named))
            self.clauses.append(_giving(body, shares, name, value, step.at))
            value = Column(share := hidden("_", next(self.numbers)))
            body = Clause(body.head, (replace(shares, variables=(*shares.named[:-1], share)),))
        total = self._atom(body.head, (*group, name))
        if how in ("min", "max", "sum"):
            self.merges[total.predicate] = Merge(how, len(group), step.at)
            self.clauses.append(_giving(body, total, name, value, step.at))
        else:
            apart = [each for each in body.matched if each not in group and how != UNION]
            matches = self._atom(body.head, (*group, *apart, name))
            self.clauses.append(_giving(body, matches, name, value, step.at))
            self.gatherings[total.predicate] = Gathering(
                how, matches.predicate, len(group), step.at
            )
        return total

    def _atom(self, head: Atom, names: tuple[str, ...]) -> Atom:
        return Atom(hidden(head.predicate, next(self.numbers)), names, head.at, nulls_match=True)


def _is_aggregate(node: Node) -> bool:
    return isinstance(node, Call) and node.name.lower() in _NAMES


def _giving(body: Clause, head: Atom, name: str, value: Node, at: Place) -> Clause:
    return replace(body, head=head, steps=(*body.steps, Step(value, at, name)))


def _best_kept(clause: Clause, found: dict[str, Step]) -> Merge | None:
    (name, step), *others = found.items()
    how, late = _parts(step)[0], {name}
    for each in clause.steps:
        if each.target and not late.isdisjoint(variables(each.node)):
            late.add(each.target)
    if others or how not in ("min", "max") or [v for v in clause.head.named if v in late] != [name]:
        return None
    return Merge(how, clause.head.variables.index(name), step.at)


def _parts(step: Step) -> tuple[str, Node, Sequence[Node] | None]:
    """What an aggregate does, to which value, and who contributes. A count is a sum of ones."""
    assert isinstance(call := step.node, Call)
    how, args, contributors = _NAMES[call.name.lower()], list(call.args), None
    if args and isinstance(last := args[-1], Call) and last.name == CONTRIBUTORS:
        args, contributors = args[:-1], last.args
    if how == "count":
        counted = [*args, *(contributors or ())]
        known = [Call("not", (Call("is_null", (arg,)),)) for arg in counted]
        ones: list[Node] = [Call("as_int", (each,)) for each in known]
        value = reduce(lambda a, b: Call("*", (a, b)), ones) if ones else Literal(1)
        return "sum", value, counted or None
    if len(args) != 1:
        raise step.at.error(f"{call.name} takes one value, as in {call.name}(X).")
    return how, args[0], None if how in ("min", "max", UNION) else contributors
