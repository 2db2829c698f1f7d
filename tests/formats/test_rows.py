import csv
from datetime import date, datetime, timezone

import pytest

from graphmill.errors import Invalid


def column(values, separator=","):
    return f"id{separator}x\n" + "".join(f"1{separator}{value}\n" for value in values)


@pytest.mark.parametrize("key", ["007", "+7", "0x10", "-0", "NA", "null", str(2**63), "1e3"])
def test_one_key_that_is_no_plain_integer_makes_both_ends_text(load, key):
    assert load(f"src,dst\n7,7\n8,{key}\n").rows == [("7", "7"), ("8", key)]


def test_keys_are_exact_to_the_ends_of_int64(load):
    assert load(f"{-2**63},{2**63 - 1}\n").rows == [(-(2**63), 2**63 - 1)]


def test_ends_with_different_labels_have_their_own_types(load):
    assert load("src,dst\n1,a\n", labels=["user", "item"]).rows == [(1, "a")]


def test_keys_written_as_floats_need_a_declared_type(load):
    with pytest.raises(Invalid, match="'7.0' could be a number or text"):
        load("src,dst\n7,7.0\n")
    assert load("src,dst\n7,7.0\n", key_type="int64").rows == [(7, 7)]


@pytest.mark.parametrize(
    "values, expected",
    [
        (["1", "", "NA"], [1, None, None]),
        (["1", "2.5"], [1.0, 2.5]),
        (["007", "12"], ["007", "12"]),
        (["+4712", "12"], ["+4712", "12"]),
        ([2**63, 1], [str(2**63), "1"]),
        ([2**53 + 1, 0.5], [str(2**53 + 1), "0.5"]),
        (["NA", "null"], ["NA", "null"]),
        (["TRUE", "no"], [True, False]),
        (["N", "Y"], ["N", "Y"]),
        (['"1,2"', '"3,4"'], ["1,2", "3,4"]),
        (['"1,234.5"', "2"], [1234.5, 2.0]),
        (["1/2/2022", "1/31/2022"], [date(2022, 1, 2), date(2022, 1, 31)]),
        (["01.02.2022"], [date(2022, 2, 1)]),
        (["2022-01-31 00:00"], [datetime(2022, 1, 31, tzinfo=timezone.utc)]),
    ],
)
def test_an_inferred_type_loses_nothing(load, values, expected):
    found = [row[1] for row in load(column(values), labels=["user"]).rows]
    assert (found, list(map(type, found))) == (expected, list(map(type, expected)))


@pytest.mark.parametrize(
    "value, option, choice, expected",
    [
        ("01/02/2022", "date_order", "dmy", date(2022, 2, 1)),
        ("01/02/2022", "date_order", "mdy", date(2022, 1, 2)),
        ("1,500", "decimal", ",", 1.5),
        ("1,500", "decimal", ".", 1500),
        ("1.500", "decimal", ",", 1500),
    ],
)
def test_a_value_with_two_readings_needs_the_option(load, value, option, choice, expected):
    with pytest.raises(Invalid, match=f"column 'x': '{value}' .*{option}="):
        load(column([value], ";"), labels=["user"])
    assert load(column([value], ";"), labels=["user"], **{option: choice}).rows == [(1, expected)]


def test_late_rows_settle_every_type_at_once(load, small_blocks):
    filler = "1,2,3,4,\n" * 10
    result = load(f"src,dst,a,b,c\n{filler}1,x,3,4,\n{filler}1,2,3.5,4,\n{filler}1,2,3,04,5\n")
    assert result.reader.key_types == ("string", "string")
    assert result.reader.properties == {"a": "double", "b": "string", "c": "int64"}
    assert (result.passes, result.report.rows_read) == (2, 33)
    assert result.rows[-1] == ("1", "2", 3.0, "04", 5)


def test_several_files_load_as_one_table(load):
    result = load("src,dst,w\n1,2,3\n", "to;from;w;note\n4;5;0.5;x\n")
    assert result.rows == [(1, 2, 3.0, None), (5, 4, 0.5, "x")]


def test_a_bad_value_is_named_with_its_place(load, tmp_path):
    with pytest.raises(Invalid, match="'data.csv', line 4: column 'w' holds '2.5', which is not"):
        load("src,dst,w\n1,2,7.0\n,2,x\n1,2,2.5\nx,2,1\n", properties={"w": "int64"})


def test_rows_set_aside_are_counted_and_kept(load, tmp_path):
    text = 'src,dst,w\n1,2,3\n,,200\n1,\\N,1\nx,2,y\n1,2\n"1" 2,3,4\n4,5,\n'
    result = load(text, key_type="int64", properties={"w": "int64"}, on_error="skip")
    assert result.rows == [(1, 2, 3), (4, 5, None)]
    report = result.report
    assert (report.rows_read, report.rows_with_empty_end, report.bad_rows_skipped) == (7, 2, 3)
    with (tmp_path / "rejected.csv").open() as stream:
        rejected = [(int(row["line"]), row["row"]) for row in csv.DictReader(stream)]
    assert rejected == list(enumerate(text.splitlines(), 1))[2:7]


def test_a_clean_file_leaves_no_rejects(load, tmp_path):
    assert load("1,2\n").rows == [(1, 2)]
    assert not (tmp_path / "rejected.csv").exists()


def test_ids_of_the_ends_own_label_become_keys(load):
    result = load("src,dst\nuser#1,user#a#b\n", labels=["user", "item"])
    assert result.rows == [(1, "user#a#b")]
    assert result.report.files[0].stripped_prefixes == {"src": "user#"}


def test_a_prefix_stays_unless_every_key_has_it(load, small_blocks):
    rows = load("id\n" + "user#1\n" * 20 + "2\n", labels=["user"]).rows
    assert rows == [("user#1",)] * 20 + [("2",)]
