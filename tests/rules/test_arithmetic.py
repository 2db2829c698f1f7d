"""The compiled short cut, judged by the expression language that it stands in for."""

import math
import random
from itertools import product

import pytest

from graphmill.errors import Invalid
from graphmill.rules import assembly
from graphmill.rules.formulas import Batch
from tests.rules.reasoning import derive, table

PLAIN = {"int64": [0, 1, -1, 3, 7, -7], "double": [0.0, -0.5, 0.1, 2.0, 7.0]}
AWKWARD = {
    "int64": [2**53 + 1, 2**62, -(2**63), 2**63 - 1, 3037000500, None],
    "double": [-0.0, 2.0**53, 2.0**63, 1e308, -1e308, 5e-324, math.inf, math.nan, None],
}
COMPARISONS = [f"({{}} {mark} {{}})" for mark in ("<", "<=", "=", "!=", ">", ">=")]
ARITHMETIC = ["({} + {})", "({} - {})", "({} * {})", "least({}, {})", "greatest({}, {})"]
BINARY = [*COMPARISONS, *ARITHMETIC, "({} / {})", "mod({}, {})"]
# For each type, the forms that give it, with the types of their arguments.
FORMS = {
    "I": [*product([*ARITHMETIC, "mod({}, {})"], ["II"]), ("as_int({})", "B")],
    "D": [
        *product([*ARITHMETIC, "({} / {})"], ["DD", "ID", "DI"]),
        *[("({} / {})", "II"), ("as_double({})", "I"), ("greatest({}, {}, {})", "IDI")],
    ],
    "B": [
        *product(COMPARISONS, ["II", "DD", "ID"]),
        *[("({} and {})", "BB"), ("({} or {})", "BB"), ("(not {})", "B")] * 4,
        *product(["is_null({})"], "IDB"),
    ],
}
LEAVES = {"I": ["I", "J", "2", "-3"], "D": ["D", "E", "0.5"], "B": ["(I < J)", "true"]}


@pytest.fixture
def agree(monkeypatch):
    """Checks a program on each row alone, since one odd row sends its whole batch to Arrow.

    It gives how many of the rows stayed in compiled code.
    """

    def outcome(rules, types, row):
        tables = {"p": table(["v"], [(0, *row)], **types)}
        try:
            return repr(derive(f'@bind("p") p(V, {", ".join(types)}). {rules}', tables))
        except Invalid as error:
            return error.message

    def check(rules, types, rows):
        handed_over = set()

        def noted(values, columns, size):
            handed_over.update([number] if columns else [])
            return Batch(values, columns, size)

        for number, row in enumerate(rows):  # noqa: B007
            with monkeypatch.context() as patch:
                patch.setattr(assembly, "Batch", noted)
                compiled = outcome(rules, types, row)
                if number not in handed_over:
                    patch.setattr(assembly, "translate", lambda *_: None)
                    assert compiled == outcome(rules, types, row), (rules, row)
                    handed_over.discard(number)
        return len(rows) - len(handed_over)

    return check


def pairs(rng, left, right):
    """Each awkward value on each side, against a plain one and an awkward one."""
    found = [(3, 7), (7, 7), (7, 3), (7, 0), (-7, 3), (7, -3)]
    for pool in (PLAIN, AWKWARD):
        found += [(value, rng.choice(pool[right])) for value in AWKWARD[left]]
        found += [(rng.choice(pool[left]), value) for value in AWKWARD[right]]
    return found


@pytest.mark.parametrize("form", BINARY)
def test_an_operation_agrees_at_the_limits_of_its_types(agree, form):
    rng, rules = random.Random(form), f"out({form.format('X', 'Y')}) :- p(_, X, Y)."
    types = [{"X": left, "Y": right} for left, right in product(PLAIN, repeat=2)]
    assert sum(agree(rules, each, pairs(rng, *each.values())) for each in types) >= 6


def random_term(rng, kind, depth):
    if not depth:
        return rng.choice(LEAVES[kind])
    form, kinds = rng.choice(FORMS[kind])
    return form.format(*(random_term(rng, each, rng.randrange(depth)) for each in kinds))


@pytest.mark.parametrize("seed", range(6))
def test_random_terms_agree(agree, seed):
    rng, compiled = random.Random(seed), 0
    types = {"I": "int64", "J": "int64", "D": "double", "E": "double"}
    for kind in "IDB" * 5:
        rules = f"out({random_term(rng, kind, 3)}) :- p(_, I, J, D, E)."
        rows = [[rng.choice(PLAIN[t] * 4 + AWKWARD[t]) for t in types.values()] for _ in range(6)]
        compiled += agree(rules, types, rows)
    assert compiled > 45


@pytest.mark.parametrize("term", ["Best * Y", "greatest(Best, Y)"])
@pytest.mark.parametrize("kind", PLAIN)
def test_the_checks_on_a_running_value_agree(agree, term, kind):
    rules = f"out(0, X) :- p(_, X, _). out(1, mmin({term})) :- out(0, Best), p(_, _, Y)."
    assert agree(rules, {"X": kind, "Y": kind}, pairs(random.Random(term), kind, kind)) >= 4
