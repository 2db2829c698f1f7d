"""What people, Windows and spreadsheets do to a text file."""

import bz2
import gzip
from datetime import date, datetime, timezone

import pyarrow as pa
import pytest
from pydantic import ValidationError

from graphmill.errors import Invalid, TooLarge
from graphmill.formats.options import ReadOptions

TEXT = "src,dst\nZoë,bo\n"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "gb18030", "utf-8-sig"])
def test_text_is_read_in_the_encoding_that_is_named(load, encoding):
    assert load(TEXT.encode(encoding), encoding=encoding).rows == [("Zoë", "bo")]


def test_a_wrong_encoding_is_refused(load):
    with pytest.raises(Invalid, match="not ascii text"):
        load(TEXT, encoding="ascii")
    for name in ("klingon", "base64", "unicode_escape"):
        with pytest.raises(ValidationError, match="is no encoding"):
            ReadOptions(encoding=name)


@pytest.mark.parametrize(
    "suffix, pack",
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("zst", lambda data: pa.compress(data, "zstd", asbytes=True)),
    ],
)
def test_compressed_text_is_read_whole_or_refused(load, suffix, pack):
    packed, name = pack(TEXT.encode("cp1252")), f"A.CSV.{suffix.upper()}"
    assert load(packed, name=name, encoding="cp1252").rows == [("Zoë", "bo")]
    with pytest.raises(Invalid, match="not whole"):
        load(packed[:-5], name=name)
    with pytest.raises(Invalid, match=f"ends in .{suffix}"):
        load(packed)
    with pytest.raises(TooLarge):
        load(packed, name=name, max_bytes=10)


@pytest.mark.parametrize(
    "text, kind",
    [
        ('[\n {"src": 1, "dst": 2}]', "JSON list"),
        ("*Vertices 2\n1 a\n", "Pajek"),
        ("graph [\n node [ id 1 ]\n]", "GML"),
        ("digraph g {\n a -> b\n}", "DOT"),
        ('{"directed": true, "graph": {}, "nodes": [{"id": 1}], "links": []}', "JSON document"),
        ('{\n "nodes": [\n  {"id": 1}\n]}', "JSON document"),
        ("1 2 {'weight': 3}\n", "NetworkX"),
        ("0 1 0 0 1\n" * 5, "adjacency matrix"),
        (",a,b\na,0,1\nb,1,0\n", "adjacency matrix"),
    ],
)
def test_other_formats_are_named_and_not_read_as_edge_lists(load, text, kind):
    with pytest.raises(Invalid, match=kind):
        load(text)


@pytest.mark.parametrize(
    "text, problem",
    [
        ("src,dst,km\n-,-,[km]\n1,2,3\n4,5,6\n", "line 2: the row looks like units"),
        ("src,dst,km\nno.,no.,km\n1,2,3\n4,5,6\n", "line 2: the row looks like units"),
        ("src,dst,km\n1,2,3\n4,5,6\nSum,Sum,9\n", "line 4: the row looks like a total"),
        ("src,dst,km\n1,2,3\n4,5,6\nTotal,,9\n", "line 4: the row looks like a total"),
    ],
)
def test_rows_of_units_and_totals_are_bad_rows(load, text, problem):
    with pytest.raises(Invalid, match=problem):
        load(text)
    assert load(text, on_error="skip").rows == [(1, 2, 3), (4, 5, 6)]
    assert load(text, header=True).report.bad_rows_skipped == 0


def test_the_report_says_why_keys_are_text(load):
    assert "'Source: ONS'" in load("id\n1\n2\nSource: ONS\n", labels=["user"]).report.notes[0]
    late = "src,dst\n" + "1,2\n" * 30_000
    assert "later ones are text" in load(late + "x,2\n").report.notes[0]
    with pytest.raises(Invalid, match="'3.0' could be a number or text"):
        load(late + "3.0,2\n")


def test_a_vertex_may_be_called_total(load):
    assert load("src,dst,w\nShell,BP,1\nTotal,BP,2\n").rows[1] == ("Total", "BP", 2)


def test_day_numbers_under_a_dates_name_need_the_option(load):
    text = "src,dst,since,created_at,candidate\n1,2,44592,44592.5,44592\n"
    with pytest.raises(Invalid, match="column 'since': 44592 .*serial_dates=true"):
        load(text)
    noon = datetime(2022, 1, 31, 12, tzinfo=timezone.utc)
    assert load(text, serial_dates=True).rows == [(1, 2, date(2022, 1, 31), noon, 44592)]
    assert load(text, serial_dates=False).rows == [(1, 2, 44592, 44592.5, 44592)]


def test_a_declared_date_takes_day_numbers_only_when_told(load):
    text, declared = "src,dst,x\n1,2,44592\n1,2,2022-02-01\n", {"x": "date"}
    with pytest.raises(Invalid, match="serial_dates=true"):
        load(text, properties=declared)
    rows = load(text, properties=declared, serial_dates=True).rows
    assert [row[2] for row in rows] == [date(2022, 1, 31), date(2022, 2, 1)]


@pytest.mark.parametrize("key", ["4.39805E+12", "1007.0", '"1,007"', "1.007"])
def test_keys_that_were_formatted_as_numbers_need_a_key_type(load, key):
    with pytest.raises(Invalid, match="key_type="):
        load(f"src,dst\n{key},2\n")
    assert load(f"src,dst\n{key},2\n", key_type="string").rows == [(key.strip('"'), "2")]


@pytest.mark.parametrize(
    "cells, cause",
    [(["1", "2", "#DIV/0!"], "'#DIV/0!' is no number"), (['"0,5"', '"1,5"'], "decimal=,")],
)
def test_the_report_says_why_numbers_stayed_text(load, cells, cause):
    result = load("src,dst,w\n" + "".join(f"1,2,{cell}\n" for cell in cells))
    assert result.reader.properties == {"w": "string"} and cause in result.report.notes[0]


def test_a_line_that_counts_vertices_and_edges_is_not_taken_for_an_edge(load, small_blocks):
    edges = "".join(f"{n} {n + 1}\n" for n in range(1, 20))
    with pytest.raises(Invalid, match="numbers of vertices and edges, since 19 rows follow"):
        load("20 19\n" + edges)
    assert load("20 19\n" + edges, header=False).rows[0] == (20, 19)
    assert len(load("20 18\n" + edges).rows) == len(load("2 19\n" + edges).rows) == 20


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u3000", "\u200b", "\ufeff", " \xa0 "])
def test_unseen_spaces_around_a_key_make_no_second_vertex(load, space):
    numbers = load(f"src,dst\n1,2{space}\n{space}2,3\n3,{space}\n")
    assert (numbers.rows, numbers.report.rows_with_empty_end) == ([(1, 2), (2, 3)], 1)
    names = load(f'{{"src": "Zoë{space}", "dst": "{space}A\xa0B"}}\n', name="names.jsonl")
    assert names.rows == [("Zoë", "A\xa0B")]
