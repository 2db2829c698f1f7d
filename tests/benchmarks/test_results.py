import pytest

from benchmarks.results import Results, Row


@pytest.mark.parametrize(
    "unit, baseline, at_most, ratio, verdict",
    [
        ("s", 8, False, 4, "met"),
        ("s", 4, False, 2, "MISSED"),
        ("req/s", 0.5, False, 4, "met"),
        ("req/s", 8, False, 0.25, "MISSED"),
        ("ms", 1, True, 2, "met"),
        ("ms", 0.5, True, 4, "MISSED"),
        ("s", None, False, None, "no baseline"),
    ],
)
def test_the_median_is_judged_in_the_direction_of_its_unit(unit, baseline, at_most, ratio, verdict):
    row = Row("m", "w", unit, [1, 2, 30], "rival", baseline, 3, at_most)
    assert (row.ratio, row.verdict) == (ratio, verdict)


def test_a_wrong_answer_meets_no_target():
    assert Row("m", "w", "s", [1], "rival", 100, 3, answer="2 rows, not 3").verdict == "WRONG"


def test_separate_runs_add_up_and_the_later_figure_stands(tmp_path):
    path = tmp_path / "results.json"
    Results(path).baseline("script", lambda: 8)
    for measure, seconds in (("first", 1), ("second", 2), ("first", 4)):
        baseline = Results(path).baseline("script", None)
        Results(path).add(Row(measure, "social", "s", [seconds], "scipy", baseline, 3))
    assert Results(path).table().splitlines()[2:] == [
        "| first | social | 4 s | 8 s | scipy | 2× | ≥ 3× | MISSED |  | not checked |",
        "| second | social | 2 s | 8 s | scipy | 4× | ≥ 3× | met |  | not checked |",
    ]
