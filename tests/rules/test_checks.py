"""What is refused before a program runs, and where the message points."""

import random
import re

import pytest

from graphmill.errors import Invalid
from graphmill.rules.parser import MAX_LENGTH
from tests.rules.reasoning import derive, refused, run, table

TABLES = {"links": table(["v", "v"], [(1, 2, 3)], weight="int64")}
GIVEN = 'e(1, 2). s("a").\n'


@pytest.mark.parametrize(
    "line, column, fault",
    [
        ("out(X) :- e(X, Y) e(Y, X).", 19, "'e' cannot stand here"),
        ("out(X) :- e(X, $).", 16, "'$' cannot stand here"),
        ("out('a').", 5, "double quotes"),
        ('out("a).', 5, "double quotes"),
        ('out("\\q").', 5, "Escapes"),
        ("out(a).", 6, "A variable starts with a capital"),
        ("Out(1).", 1, "a predicate starts in lower case"),
        ("out(99999999999999999999).", 5, "does not fit in int64"),
        ("out(9223372036854775808).", 5, "does not fit in int64"),
        ("out(1e999).", 5, "does not fit in a double"),
        ("out(1). % \ud800", 11, "not a character"),
        ("out(X, Z) :- e(X, _).", 8, "unsafe: 'Z' has no value"),
        ("out(X).", 5, "unsafe: 'X' has no value"),
        ("out(X) :- e(X, _), Y > 1.", 20, "unsafe: 'Y' has no value"),
        ("out(X) :- e(Y, _), X = Z + Y.", 20, "unsafe: 'Z' has no value"),
        ("out(X) :- X = Y, Y = X.", 11, "unsafe"),
        ("out(X) :- e(X, _), not e(X, Y).", 24, "'Y' is only under 'not'"),
        ("out(_) :- e(_, _).", 5, "_ can only be"),
        ("out(X) :- e(X, _), not out(X).", 24, "'out' reads itself through 'not'"),
        ("a(X) :- out(X). out(X) :- e(X, _), not a(X).", 40, "not stratified"),
        ("out(X, Y) :- e(X, Y). out(X, Y) :- #TC(out).", 36, "itself through #TC"),
        ("out(X) :- ee(X, _).", 11, "defines 'ee'. Did you mean 'e'?"),
        ("out(X) :- e(X).", 11, "'e' has 2 arguments on line 1, and 1 here"),
        ("e(1). out(1).", 1, "'e' has 2 arguments"),
        ("out().", 1, "1 to 200 arguments"),
        ("out(X) :- e(X, _), s(X).", 20, "'X' cannot be both int64 and string"),
        ("d(1.5). out(X) :- e(X, _), d(X).", 28, "cannot be both int64 and double"),
        ("out(X) :- e(X, _), not s(X).", 24, "cannot be both int64 and string"),
        ('out(1). out("a").', 13, "is string here, and int64 elsewhere"),
        ("out(X) :- s(X), X > 1.", 17, "cannot take (string, int64)"),
        ("out(X) :- e(X, _), X + 1.", 20, "not an atom or a condition"),
        ("out(uper(X)) :- s(X).", 5, "Did you mean 'upper'?"),
        ("out(X.name) :- s(X).", 5, "Only a struct has fields"),
        ('out(struct("a")).', 5, "names and values in turn"),
        ("out([1] < [2]).", 5, "cannot take list of int64"),
        ("out([]). out([X]) :- out(X).", 14, "nest 8 levels"),
        ("out(msum(X)) :- s(X).", 5, "cannot take string"),
        ("out(msum(mmax(X))) :- e(X, _).", 5, "cannot read another"),
        ("out(N) :- e(X, _), M = mmax(X), N = msum(M).", 33, "cannot read another"),
        ("out(mmax(X, Y)) :- e(X, Y).", 5, "takes one value"),
        ("out(abs(<X>)) :- e(X, _).", 5, "go last in an aggregate"),
        ("out(X, Y) :- #tc(e).", 14, "Did you mean '#TC'?"),
        ("out(X) :- #TC(e).", 1, "#TC gives 2 values"),
        ("out(X, Y) :- #TC(s).", 14, "needs s(From, To)"),
        ("out(X, Y) :- #TC(f).", 14, "defines 'f'"),
        ("out(X, Y) :- #SSSP(e).", 14, "takes a predicate and a source"),
        ('out(X, Y) :- #BFS(e, "a").', 14, "the source is string"),
        ("out(X, Y) :- #BFS(e, X).", 22, "only constants"),
        ('out(X, Y) :- #PR(e, "dampin=0.5").', 14, "Did you mean 'damping'?"),
        ('out(X, Y) :- #PR(e, "damping=1").', 14, "must be below 1"),
        ('out(X, Y) :- #CC(e, "component_id=1").', 14, "true or false"),
        ('m(1, "a"). out(X, Y) :- #TC(m).', 25, "must have one type"),
        ('@bind("link") out(X, Y).', 1, "Did you mean 'links'?"),
        ('@bind("links") out(A, B, C, D).', 1, "only the columns src, dst, weight"),
        ('@bind("links", "wieght") out(W).', 1, "Did you mean 'weight'?"),
        ('@bind("links", "src") out(X, Y).', 1, "names 1 columns"),
        ('@bind("links") out(X, X).', 1, "a different variable for each column"),
        ('@bind("links") out(X) :- s(X).', 1, "just before a predicate"),
        ('@bind("a.csv", "heder=true") out(X).', 1, "Did you mean 'header'?"),
        ('@bind("a.csv", "header=maybe") out(X).', 1, "header: "),
        ('@input("e"). out(1).', 1, "no annotation @input"),
        ('@output("f").', 1, "defines 'f'"),
        ('@output("e"). @output("e").', 15, "each only once"),
        ('@output("e", "a").', 1, "'e' has 2 arguments"),
        ('@output("e", "a", "a").', 1, "'a' cannot name"),
        ('@output("e", "a", "label").', 1, "'label' cannot name"),
    ],
)
def test_a_fault_is_refused_with_its_line_and_column(line, column, fault):
    message = refused(GIVEN + line, TABLES)
    assert message.startswith(f"Line 2, column {column}: ") and fault in message


def test_a_missing_full_stop_is_missed_at_the_end():
    message = refused('@output("p").\np(1)  % done')
    assert message == "Line 2, column 5: the program ends too soon. Expected ':-' or '.'."


def test_a_program_needs_an_output():
    with pytest.raises(Invalid, match="publishes nothing"):
        run("% nothing yet")


def test_comments_marks_and_line_ends_are_only_layout():
    text = '\ufeff% first\r\np(1).p("%").\r\n'.replace('p("%")', 'q("%")')
    assert derive(text + "out(Y):-p(X),q(Z),Y=Z.r(1).") == [("%",)]


@pytest.mark.parametrize(
    "text, fault",
    [
        ("p(1). " * (MAX_LENGTH // 6 + 1), "the limit is 250,000"),
        ("out(" + "(" * 100_000, "levels deep"),
        ("out(" + "1 + " * 10_000 + "1).", "levels deep"),
        ("p(1). out(X) :- " + ", ".join(["p(X)"] * 5000) + ".", "may have 32 atoms"),
        ("p(1). out(X) :- p(X)" + ", X > 0" * 5000 + ".", "200 arguments and conditions"),
        ("p(1). " + "out(X) :- p(X). " * 2001, "2,000 rules"),
    ],
    ids=["length", "brackets", "operators", "atoms", "conditions", "rules"],
)
def test_a_program_past_a_limit_is_refused(text, fault):
    assert fault in refused(text)


def test_a_long_cycle_of_rules_needs_no_deep_stack():
    rules = " ".join(f"p{i}(X) :- p{i + 1}(X)." for i in range(1500))
    assert derive(f"{rules} p1500(7). p1500(X) :- p0(X). out(X) :- p0(X).") == [(7,)]


SEEDS = [
    '@bind("links") e(X, Y, W). d("v#1", 0). d(Y, M) :- d(X, D), e(X, Y, W), M = mmin(D + W).'
    ' @output("d", "id", "far").',
    'p(1, "a", 2.5). p(2, null, -1e3). q(S, [X, 2]) :- p(X, N, _), not p(X + 1, _, _), '
    'S = struct("id", X, "n", upper(N)), S.id in [1, 2] || X >= 3. @output("q").',
    'e(1, 2). e(2, 1). t(X, Y, V) :- #PATHS(e, "visited=true"), size(V) > 1. '
    "c(X, mcount(Y), msum(Y, <X>), munion(V), mavg(Y)) :- t(X, Y, V). r(X, S) :- #BFS(e, 1). "
    '@output("c"). @output("r").',
    'n(0, "", true). n(X + 1, concat(T, "x"), not B) :- n(X, T, B), X < 3, coalesce(X, 1) != 9. '
    'm(if(B, [X], append([], 0.5)), max(T)) :- n(X, T, B). @output("m").',
]
_TOKEN = re.compile(r'"[^"]*"|:-|[<>!=|]+|[#@]?\w+(?:\.\w+)?|\S')


def test_mutated_programs_run_or_are_refused_and_never_crash(request):
    rng, outcomes = random.Random(9), []
    tokens = [token for seed in SEEDS for token in _TOKEN.findall(seed)] + ["\0", "é", '"', "\\"]
    words = [token for token in tokens if token[0].isalnum() or token[0] == '"']
    for _ in range(200 * request.config.getoption("examples")):
        parts = _TOKEN.findall(rng.choice(SEEDS))
        for _ in range(rng.choice([1, 1, 2, 4])):
            at = rng.randrange(len(parts))
            # A word in place of a word leaves the grammar happy, and so tries the later checks.
            alike = rng.choice(words if parts[at] in words else tokens)
            parts[at : at + 1] = rng.choice([[], [parts[at], rng.choice(tokens)], *[[alike]] * 6])
        try:
            outcomes.append(run(" ".join(parts), TABLES, max_facts=2000, max_rounds=50))
        except Invalid as error:
            assert re.match(r"Line 1, column \d+: |The program publishes", error.message), parts
    assert len(outcomes) > 5 * request.config.getoption("examples")
