"""The test that a recursion uses its aggregates monotonically.

Inside a recursion a minimum only falls, and a maximum, sum or count only rises. A rule may read
such a running value only in ways that stay true as it moves on. Otherwise the result would depend
on which values the evaluation happened to pass through. Where that turns on the data, as with the
sign of a factor, the rule gains a check that fails the run.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from graphmill.errors import quoted
from graphmill.expressions.syntax import Call, Column, Literal, Node
from graphmill.rules.aggregates import Merge
from graphmill.rules.clauses import Atom, Clause
from graphmill.rules.strata import Stratum, settle
from graphmill.rules.syntax import FACTOR, KNOWN, Place, shown

# A condition that rises can become true, but never false again.
_FIXED, _RISING, _FALLING, _WANDERING = range(4)
_OPPOSITE = {_FIXED: _FIXED, _RISING: _FALLING, _FALLING: _RISING, _WANDERING: _WANDERING}
_FOLLOW_ALL = {"+", "and", "or", "least", "greatest", "as_double", "floor", "ceil", "exp"}
# Which of an operator's arguments move it the other way.
_REVERSED = {"-": 1, ">": 1, ">=": 1, "<": 0, "<=": 0, "not": 0, "negate": 0}
# These skip a null, so they would step back when an argument with this trend got its first value.
_SKIPS_NULL = {"least": _RISING, "greatest": _FALLING}
_RULE = (
    "In a recursion, mmin only falls, and mmax, msum and mcount only rise, so a rule can only add "
    "to such a value, scale it, or test it in a way that stays true. Do the rest in a later rule."
)

_Trends = Mapping[tuple[str, int], int]


def check_trends(stratum: Stratum, merges: Mapping[str, Merge]) -> Stratum:
    """The stratum with all that its running values call for."""
    trends = {
        (name, merge.position): _FALLING if merge.how == "min" else _RISING
        for name in stratum.predicates
        if (merge := merges.get(name))
    }

    def learn(clause: Clause) -> bool:
        known, head, changed = _traced(clause, trends)[1], clause.head, False
        for position, name in enumerate(head.named):
            before = trends.get((head.predicate, position), _FIXED)
            if (after := before | known[name]) != before:
                if head.predicate in merges or after == _WANDERING:
                    raise misuse(
                        head.at, f"argument {position + 1} of {quoted(shown(head.predicate))}"
                    )
                trends[head.predicate, position], changed = after, True
        return changed

    def finished(given: Clause) -> Clause:
        """A match that comes again with a higher running value replaces its earlier share."""
        clause, merge = _traced(given, trends)[0], merges.get(given.head.predicate)
        if merge is None or merge.how != "sum" or not clause.moving:
            return clause
        fixed = tuple(name for name in clause.matched if name not in clause.moving)
        return replace(clause, contributors=fixed)

    if not trends:
        return stratum
    settle(stratum, learn)
    clauses = tuple(map(finished, stratum.clauses))
    running = frozenset(name for name, _ in trends if name not in merges)
    summed = tuple(atom for atom in _summed(clauses) if atom.predicate in running)
    return replace(stratum, clauses=clauses, running=running, summed=summed)


def misuse(at: Place, what: str) -> Exception:
    return at.error(f"{what} is not monotonic in an aggregate that is still changing. {_RULE}")


def _summed(clauses: Iterable[Clause]) -> Iterator[Atom]:
    for clause in clauses:
        for atom in clause.atoms if clause.contributors is not None else ():
            names = tuple(None if name in clause.moving else name for name in atom.variables)
            yield replace(atom, variables=names)


def _traced(clause: Clause, trends: _Trends) -> tuple[Clause, dict[str, int]]:
    """The clause with its checks, and the trend of each variable."""
    known, steps = dict.fromkeys(clause.matched, _FIXED), []
    uses = Counter(name for atom in clause.atoms for name in atom.named)
    for atom in clause.atoms:
        for position, name in enumerate(atom.named):
            known[name] |= trends.get((atom.predicate, position), _FIXED)
            if known[name] and uses[name] > 1:
                raise misuse(atom.at, f"the join on {quoted(shown(name))}")
    for step in clause.steps:
        with step.at.blamed():
            node, trend = _checked(step.node, known)
        if trend == _WANDERING or (trend == _FALLING and not step.target):
            raise misuse(step.at, "this term" if step.target else "this condition")
        if step.target:
            known[step.target] = trend
        steps.append(replace(step, node=node))
    for atom in clause.negations:
        if any(known[name] for name in atom.named):
            raise misuse(atom.at, "this negation")
    moving = frozenset(name for name, trend in known.items() if trend)
    return replace(clause, steps=tuple(steps), moving=moving), known


def _checked(node: Node, known: Mapping[str, int]) -> tuple[Node, int]:
    """The term with its checks, and its trend."""
    if not isinstance(node, Call):
        return node, known[node.name] if isinstance(node, Column) else _FIXED
    pairs = [_checked(arg, known) for arg in node.args]
    args, trends = [arg for arg, _ in pairs], [trend for _, trend in pairs]
    if not any(trends):
        return node, _FIXED
    if node.name in _REVERSED and trends[_REVERSED[node.name] :]:
        trends[_REVERSED[node.name]] = _OPPOSITE[trends[_REVERSED[node.name]]]
    elif node.name == "*" or (node.name == "/" and not trends[1]):
        args = [_factor(arg) if other else arg for arg, other in zip(args, trends[::-1])]
        if any(map(_is_negative, args)):
            trends = [_OPPOSITE[trend] for trend in trends]
    elif node.name in _SKIPS_NULL:
        risky = _SKIPS_NULL[node.name]
        args = [Call(KNOWN, (arg,)) if trend == risky else arg for arg, trend in pairs]
    elif node.name not in _FOLLOW_ALL:
        return node, _WANDERING
    return Call(node.name, tuple(args)), min(sum(set(trends)), _WANDERING)


def _factor(node: Node) -> Node:
    return node if isinstance(node, Literal) else Call(FACTOR, (node,))


def _is_negative(node: Node) -> bool:
    return isinstance(node, Literal) and isinstance(node.value, (int, float)) and node.value < 0
