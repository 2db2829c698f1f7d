"""The test that a recursion uses its aggregates monotonically.

Inside a recursion a minimum only falls, and a maximum, sum or count only rises. A rule may read
such a running value only in ways that stay true as it moves on. Otherwise the result would depend
on which values the evaluation happened to pass through.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from graphmill.errors import quoted
from graphmill.expressions.syntax import Call, Column, Literal, Node
from graphmill.rules.aggregates import Merge
from graphmill.rules.clauses import Clause
from graphmill.rules.strata import Stratum, settle
from graphmill.rules.syntax import Place, shown

# A condition that rises can become true, but never false again.
_FIXED, _RISING, _FALLING, _WANDERING = range(4)
_OPPOSITE = {_FIXED: _FIXED, _RISING: _FALLING, _FALLING: _RISING, _WANDERING: _WANDERING}
_FOLLOW_ALL = {"+", "and", "or", "least", "greatest", "as_double", "floor", "ceil", "exp"}
# Which of an operator's arguments move it the other way.
_REVERSED = {"-": 1, ">": 1, ">=": 1, "<": 0, "<=": 0, "not": 0, "negate": 0}
_RULE = (
    "In a recursion, mmin only falls, and mmax, msum and mcount only rise, so a rule can only add "
    "to such a value, scale it, or test it in a way that stays true. Do the rest in a later rule."
)


def check_trends(stratum: Stratum, merges: Mapping[str, Merge]) -> tuple[Stratum, set[str]]:
    """The stratum with its sums' contributors, and the plain predicates with running values."""
    inside = set(stratum.predicates)
    trends = {
        (name, merge.position): _FALLING if merge.how == "min" else _RISING
        for name in inside
        if (merge := merges.get(name))
    }

    def learn(clause: Clause) -> bool:
        known, head, changed = _variable_trends(clause, trends), clause.head, False
        for position, name in enumerate(head.named):
            before = trends.get((head.predicate, position), _FIXED)
            if (after := before | known[name]) != before:
                if head.predicate in merges or after == _WANDERING:
                    raise _misuse(
                        head.at, f"argument {position + 1} of {quoted(shown(head.predicate))}"
                    )
                trends[head.predicate, position], changed = after, True
        return changed

    def with_contributors(clause: Clause) -> Clause:
        """A match that comes again with a higher running value replaces its earlier share."""
        known, merge = _variable_trends(clause, trends), merges.get(clause.head.predicate)
        if merge is None or merge.how != "sum" or not any(known.values()):
            return clause
        return replace(clause, contributors=tuple(v for v in clause.matched if not known[v]))

    if not trends:
        return stratum, set()
    settle(stratum, learn)
    clauses = tuple(map(with_contributors, stratum.clauses))
    return replace(stratum, clauses=clauses), {name for name, _ in trends} - merges.keys()


def _variable_trends(clause: Clause, trends: Mapping[tuple[str, int], int]) -> dict[str, int]:
    known = dict.fromkeys(clause.matched, _FIXED)
    uses = Counter(name for atom in clause.atoms for name in atom.named)
    for atom in clause.atoms:
        for position, name in enumerate(atom.named):
            known[name] |= trends.get((atom.predicate, position), _FIXED)
            if known[name] and uses[name] > 1:
                raise _misuse(atom.at, f"the join on {quoted(shown(name))}")
    for step in clause.steps:
        trend = _trend(step.node, known)
        if trend == _WANDERING or (trend == _FALLING and not step.target):
            raise _misuse(step.at, "this term" if step.target else "this condition")
        if step.target:
            known[step.target] = trend
    for atom in clause.negations:
        if any(known[name] for name in atom.named):
            raise _misuse(atom.at, "this negation")
    return known


def _trend(node: Node, known: Mapping[str, int]) -> int:
    if not isinstance(node, Call):
        return known[node.name] if isinstance(node, Column) else _FIXED
    trends = [_trend(arg, known) for arg in node.args]
    if node.name in _REVERSED and trends[_REVERSED[node.name] :]:
        trends[_REVERSED[node.name]] = _OPPOSITE[trends[_REVERSED[node.name]]]
    elif node.name == "*" or (node.name == "/" and not trends[1]):
        # A factor that is not a constant is taken to be zero or more, as a share or a rate is.
        if any(map(_is_negative, node.args)):
            trends = [_OPPOSITE[trend] for trend in trends]
    elif node.name not in _FOLLOW_ALL and any(trends):
        return _WANDERING
    return _together(trends)


def _together(trends: Iterable[int]) -> int:
    return min(sum(set(trends)), _WANDERING)


def _is_negative(node: Node) -> bool:
    return isinstance(node, Literal) and isinstance(node.value, (int, float)) and node.value < 0


def _misuse(at: Place, what: str) -> Exception:
    return at.error(f"{what} is not monotonic in an aggregate that is still changing. {_RULE}")
