"""Each feature of a rule, on an example small enough to work out on paper."""

from datetime import date

import pytest

from graphmill.rules.memory import BATCH
from graphmill.rules.values import NULL
from tests.rules.reasoning import derive, facts, failure, run, table

STAFF = """
reports("bo", "ada"). reports("cy", "ada"). reports("di", "bo"). reports("ed", "di").
pay("ada", 90). pay("bo", 70). pay("cy", 95). pay("di", 70). pay("ed", 40).
"""


def column(text, **options):
    return [value for value, in derive(text, **options)]


def test_facts_are_a_sorted_set():
    assert derive('out(2, "b"). out(-1, "z"). out(2, "a"). out(2, "b").') == [
        (-1, "z"),
        (2, "a"),
        (2, "b"),
    ]


def test_a_join_with_a_comparison():
    assert column(STAFF + "out(X) :- reports(X, Y), pay(X, A), pay(Y, B), A > B.") == ["cy"]


def test_rules_and_facts_of_one_predicate_are_a_union():
    program = 'out("zoe"). out(X) :- pay(X, 70). out(Y) :- reports("ed", Y).'
    assert column(STAFF + program) == ["bo", "di", "zoe"]


def test_a_repeated_variable_is_an_equality_and_underscores_are_not():
    pairs = "p(1, 1). p(2, 3). p(4, 4)."
    assert column(pairs + "out(X) :- p(X, X).") == [1, 4]
    assert column("t(1, 2, 3). out(X) :- t(X, _, _).") == [1]


def test_assignments_may_come_in_any_order_and_from_either_side():
    program = "n(3). out(A, B, C) :- C = B * 2, A + 1 = B, n(A)."
    assert derive(program) == [(3, 4, 8)]


def test_an_equation_of_bound_variables_is_a_test():
    assert derive("n(1). n(2). n(4). out(X, Y) :- n(X), n(Y), Y = X * 2.") == [(1, 2), (2, 4)]
    assert column("n(1). n(2). n(4). out(X) :- n(X), n(X + 1).") == [1]


@pytest.mark.parametrize(
    "term, value",
    [
        ("1 + 2 * 3 - -4", 11),
        ("7 / 2", 3.5),
        ("mod(-7, 2)", -1),
        ("1 / 0", None),
        ('concat(upper("a"), "\\"é\\n")', 'A"é\n'),
        ('as_int("12") + size([1, 2])', 14),
        ('if(1 < 2.5 and not 2 == 3, "yes", "no")', "yes"),
        ("false || 1 <> 2 && true", True),
        ('as_date("2022-02-27") + 2', date(2022, 3, 1)),
        ("year(now())", 2022),
        ("coalesce(null, 2)", 2),
        ("-9223372036854775808", -(2**63)),
        ("append([1, 2], 2.5)", [1.0, 2.0, 2.5]),
        ("2 in [1, 2]", True),
        ("[[], [1]]", [[], [1]]),
        ('struct("a", 1, "b", ["x", null])', {"a": 1, "b": ["x", None]}),
    ],
)
def test_terms(term, value):
    assert column(f"out({term}).") == [value]


def test_earlier_conditions_and_atoms_guard_a_term_that_could_fail():
    program = """
    cell(1, "12"). cell(2, "n/a"). cell(3, "?"). numeric(1). numeric(3). odd("?").
    out(N) :- cell(K, Text), numeric(K), not odd(Text), N = as_int(Text).
    """
    assert column(program) == [12]


def test_a_failing_term_names_its_place_and_its_value():
    message = failure("n(4611686018427387904).\nout(Y) :- n(X),\n  Y = X + X.")
    assert message.startswith("Line 3, column 3: Cannot apply '+' to 4611686018427387904")


def test_integers_widen_where_a_predicate_also_has_doubles():
    assert column("a(1). b(2.5). b(1.0). out(X) :- a(X). out(X) :- b(X).") == [1.0, 2.5]
    assert column("a(1). a(2). b(2.0). out(X) :- a(X), not b(X).") == [1]
    assert column("w(1, 2.0). w(2, 3.5). out(X) :- w(X, 2).") == [1]
    program = 'a(struct("v", 1)). a(struct("v", 1.0)). a(struct("v", 0.5)). out(S.v) :- a(S).'
    assert column(program) == [0.5, 1.0]


def test_zero_has_one_sign():
    assert column("a(0.0). a(-0.0). out(X) :- a(X). out(X * -1) :- a(X).") == [0.0]


def test_null_is_kept_but_joins_nothing():
    phones = 'phone(1, "55"). phone(2, "55"). phone(3, null). phone(4, null).'
    assert derive(phones + "out(A, B) :- phone(A, P), phone(B, P), A < B.") == [(1, 2)]
    assert column(phones + "out(P) :- phone(_, P).") == ["55", None]
    assert column(phones + "out(A) :- phone(A, P), is_null(P).") == [3, 4]
    assert column(phones + 'out(A) :- phone(A, P), P != "55".') == []


def test_the_number_that_stands_for_null_is_refused():
    assert "stands for null" in failure(f"out({NULL}).")
    assert "stands for null" in failure(f"n({NULL - 1}). out(X + 1) :- n(X).")


@pytest.mark.parametrize(
    "step",
    ["above(X, Y), reports(Y, Z)", "reports(X, Y), above(Y, Z)", "above(X, Y), above(Y, Z)"],
)
def test_recursion_on_either_side_or_both(step):
    program = f'above(X, Y) :- reports(X, Y). above(X, Z) :- {step}. out(Y) :- above("ed", Y).'
    assert column(STAFF + program) == ["ada", "bo", "di"]


def test_mutual_recursion():
    program = "out(0). odd(N + 1) :- out(N), N < 6. out(N + 1) :- odd(N)."
    assert column(program) == [0, 2, 4, 6]


def test_recursion_can_build_lists_and_text():
    program = """
    road("a", "b"). road("b", "c"). road("c", "a").
    trip("a", ["a"], "a").
    trip(Y, append(P, Y), concat(T, ">", Y)) :- trip(X, P, T), road(X, Y), not Y in P.
    out(P, T) :- trip("c", P, T).
    """
    assert derive(program) == [(["a", "b", "c"], "a>b>c")]


def test_negation_waits_for_the_recursion_below_it():
    program = """
    under(X) :- reports(X, "bo"). under(X) :- reports(X, Y), under(Y).
    out(X) :- pay(X, _), not under(X), not reports(_, X).
    """
    assert column(STAFF + program) == ["cy"]


def test_a_rule_may_have_only_negations():
    assert column("p(1). out(1) :- not p(1). out(2) :- not p(2). out(3) :- not p(_).") == [2]


def test_structs_join_by_all_their_fields_and_can_be_read():
    program = """
    a(struct("id", 1, "at", struct("city", "Oslo"))).
    a(struct("id", 1, "at", struct("city", "Rome"))).
    b(struct("id", 1, "at", struct("city", "Rome"))).
    out(S.at.city) :- a(S), b(S).
    """
    assert column(program) == ["Rome"]


def test_joins_that_overflow_a_batch_lose_nothing():
    side = BATCH // 30
    program = facts("n", [(i,) for i in range(side)]) + "out(X, Y) :- n(X), n(Y), n(Z), Z < 2."
    assert derive(program) == [(x, y) for x in range(side) for y in range(side)]


def test_a_deep_recursion_takes_one_round_for_each_step():
    frames, summary = run('n(0). n(X + 1) :- n(X), X < 200000. @output("n").')
    assert (len(frames["n"]), summary.rounds) == (200_001, 200_000)


def test_what_no_output_needs_is_not_derived():
    assert column("n(0). n(X + 1) :- n(X). out(1).", max_facts=10) == [1]


@pytest.mark.parametrize(
    "program",
    [
        "out(0).\nout(X + 1) :- out(X).",
        'out("a").\nout(concat(X, X)) :- out(X).',
        "out([1]).\nout(append(X, 1)) :- out(X).",
        "e(1, 2, -1). e(2, 1, -1). out(1, 0).\nout(Y, mmin(D + W)) :- out(X, D), e(X, Y, W).",
        "n(0). n(X + 1) :- n(X), X < 999.\nout(X, Y, Z) :- n(X), n(Y), n(Z).",
        "n(0, 1). n(Y, Y + 1) :- n(_, Y), Y < 999.\nout(X, Y) :- #TC(n).",
    ],
)
def test_a_program_that_grows_past_its_facts_is_stopped(program):
    message = failure(program, max_facts=50_000)
    assert message.startswith("Line 2, ") and "max_facts" in message


def test_the_limits_are_exact():
    program = "out(0). out(X + 1) :- out(X), X < 100."
    assert len(derive(program, max_facts=101, max_rounds=100)) == 101
    assert "past 100 facts" in failure(program, max_facts=100)
    assert "past 99 rounds" in failure(program, max_rounds=99)


class TestTables:
    tables = {
        "follows": table(["user", "user"], [(2, 10, 5), (2, 10, 5), (10, 9, 1)], since="int64"),
        "owns": table(["user", "item"], [(2, 2)]),
        "user": table(["user"], [(2, "Oslo", None), (9, None, 3.5)], city="string", age="double"),
    }

    def test_a_table_gives_its_first_columns_as_a_set(self):
        assert derive('@bind("follows") out(X, Y).', self.tables) == [
            ("user#2", "user#10"),
            ("user#10", "user#9"),
        ]

    def test_columns_can_be_named(self):
        assert derive('@bind("user", "age", "id"). out(A, U).', self.tables) == [
            (3.5, "user#9"),
            (None, "user#2"),
        ]

    def test_vertices_compare_in_id_order_and_labels_differ(self):
        bind = '@bind("follows") f(X, Y). @bind("owns") o(X, Y).'
        assert derive(bind + "out(X) :- f(X, Y), X < Y.", self.tables) == [("user#2",)]
        assert derive(bind + "out(least(X, Y)) :- f(X, Y).", self.tables) == [
            ("user#2",),
            ("user#9",),
        ]
        assert derive(bind + "out(X) :- o(_, X), f(X, _).", self.tables) == []

    def test_text_that_spells_an_id_is_that_vertex(self):
        program = """
        @bind("follows") f(X, Y).
        out("user#5"). out("user#10"). out(Y) :- out(X), f(X, Y).
        """
        assert column(program, tables=self.tables) == ["user#5", "user#9", "user#10"]
        computed = '@bind("follows") f(X, Y). k(2). k(7). out(Y) :- k(K), f(X, Y), '
        computed += 'X = concat("user#", as_string(K)), starts_with(Y, "user").'
        assert column(computed, tables=self.tables) == ["user#10"]

    @pytest.mark.parametrize(
        "rule, names, shape, fields",
        [
            ("out(A, B, S) :- f(A, B, S).", "", "edges", ["src", "dst", "S"]),
            ("out(A, mcount()) :- f(A, _, _).", "", "vertices", ["id", "column_2"]),
            ("out(A, C) :- u(A, C).", "", "vertices", ["id", "C"]),
            ("out(A, S) :- f(A, _, S).", "", "rows", ["A", "S"]),
            ("out(A, S) :- f(A, _, S).", ', "id", "since"', "vertices", ["id", "since"]),
            ("out(A, B) :- f(A, B, _).", ', "fan", "idol"', "rows", ["fan", "idol"]),
            ("out(S, S) :- f(_, _, S).", "", "rows", ["S", "column_2"]),
        ],
    )
    def test_the_shape_of_an_output(self, rule, names, shape, fields):
        text = f'@bind("follows") f(X, Y, S). @bind("user") u(X, C). {rule} @output("out"{names}).'
        layout = run(text, self.tables)[0]["out"].layout
        assert (layout.shape, list(layout.fields)) == (shape, fields)

    def test_a_vertex_table_never_drops_a_second_fact(self):
        text = (
            '@bind("user") u(X). out(X, 1) :- u(X). out(X, 2) :- u(X). @output("out", "id", "n").'
        )
        with pytest.raises(Exception, match="user#2 has several facts"):
            run(text, self.tables)


class TestFiles:
    def test_a_file_is_read_as_an_import_reads_it(self):
        files = {"p.csv": b"name;born;score\nAda;1990-01-02;1,5\n007;;2\n"}
        assert derive('@bind("p.csv") out(N, B, S).', files=files) == [
            ("007", None, 2.0),
            ("Ada", date(1990, 1, 2), 1.5),
        ]
        assert derive('@bind("p.csv", "name", "score") out(N, S).', files=files) == [
            ("007", 2.0),
            ("Ada", 1.5),
        ]

    def test_columns_keep_their_order_and_type_whichever_is_named_first(self):
        files = {"p.csv": b"id,score,src\n1,0.5,x\n2,,y\n"}
        assert derive('@bind("p.csv", "score", "src", "id") out(A, B, C).', files=files) == [
            (0.5, "x", 1),
            (None, "y", 2),
        ]

    def test_options_settle_how_it_is_read(self):
        files = {"e.txt": b"1|x\n2|1\n"}
        text = '@bind("e.txt", "header=false", "separator=pipe", "src=1", "dst=2") out(X, Y).'
        assert derive(text, files=files) == [("1", "x"), ("2", "1")]

    def test_rows_with_no_key_are_counted(self):
        text = '@bind("e.csv") e(X, Y). @output("e").'
        assert run(text, files={"e.csv": b"a,b\n1,2\n,3\n"})[1].skipped_file_rows == 1

    def test_types_that_clash_fail_the_run_with_their_place(self):
        text = '@bind("e.csv") e(X, Y).\nout(X) :- e(X, Y), Y > 1.'
        assert failure(text, files={"e.csv": b"id,name\n1,x\n"}).startswith("Line 2, column 20")
