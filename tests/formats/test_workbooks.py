"""Workbooks that openpyxl writes are read, and those that Graphmill writes are read by openpyxl."""

import io
import zipfile
from datetime import date, datetime, timezone

import openpyxl
import pyarrow as pa
import pytest

from graphmill.errors import Invalid, TooLarge
from graphmill.formats.writing import write_batches

EDGES = [("src", "dst"), (1, 2)]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def exported(**columns):
    table = pa.table(columns)
    return b"".join(write_batches("xlsx", table.schema, table.to_batches(2)))


@pytest.fixture
def read(load):
    return lambda rows, **options: load(workbook(data=rows), name="a.xlsx", **options)


def test_cells_keep_their_values(read):
    moment = datetime(2022, 1, 31, 9, 30)
    rows = [
        ("src", "dst", "w", "day", "at", "ok", "zip"),
        (1, 2.0, 0.5, moment.date(), moment, True, "007"),
        (3, 4, "#DIV/0!"),
    ]
    assert read(rows).rows == [
        (1, 2, 0.5, date(2022, 1, 31), moment.replace(tzinfo=timezone.utc), True, "007"),
        (3, 4, *[None] * 5),
    ]


def test_a_table_may_stand_under_a_title_and_off_the_edge(read):
    assert read([("Friends",), (), (None, "src", "dst"), (None, 1, 2)]).rows == [(1, 2)]


def test_a_bad_value_is_named_by_its_row_in_the_sheet(read):
    rows = [("src", "dst", "w", "note"), (1, 2, 3, "a\nb\nc"), (1, 2, "x")]
    with pytest.raises(Invalid, match="row 3: column 'w' holds 'x'"):
        read(rows, properties={"w": "int64"})


def test_numbers_typed_as_text_with_commas_need_the_option(read):
    rows = [("src", "dst", "w"), (1, 2, "0,5"), (1, 2, 1.25)]
    with pytest.raises(Invalid, match="decimal="):
        read(rows)
    assert read(rows, decimal=",").rows == [(1, 2, 0.5), (1, 2, 1.25)]


def test_a_key_that_the_sheet_has_rounded_is_refused(read):
    with pytest.raises(Invalid, match="may have been rounded"):
        read([("src", "dst"), (259663873303379000, 2)])


def test_a_formula_with_no_saved_value_is_refused(read):
    with pytest.raises(Invalid, match="cell B3: the formula"):
        read([*EDGES, (2, "=A3+1")])


def test_several_sheets_need_the_option(load):
    content = workbook(notes=[("Read me",)], edges=EDGES)
    with pytest.raises(Invalid, match="'notes', 'edges'.*sheet="):
        load(content, name="a.xlsx")
    with pytest.raises(Invalid, match="Did you mean 'edges'"):
        load(content, name="a.xlsx", sheet="edge")
    assert load(content, name="a.xlsx", sheet="edges").rows == [(1, 2)]


def test_a_damaged_or_oversized_workbook_is_refused(load):
    with pytest.raises(Invalid, match="not a whole xlsx"):
        load(workbook(data=EDGES)[:-40], name="a.xlsx")
    with pytest.raises(TooLarge):
        load(workbook(data=EDGES), name="a.xlsx", max_bytes=1000)


def test_no_exported_cell_is_a_formula():
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "</t></is><f>1</f>", "#REF!"]
    content = exported(**{"=A2": texts})
    cells = [cell for (cell,) in openpyxl.load_workbook(io.BytesIO(content)).active]
    assert [(cell.data_type, cell.value) for cell in cells] == [("s", t) for t in ["=A2", *texts]]
    assert b"<f" not in zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")


def test_numbers_are_exported_as_numbers_unless_a_sheet_would_round_them():
    content = exported(n=[10**15 - 1, 2**63 - 1], x=[0.5, float("inf")], ok=[True, None])
    _, *rows = openpyxl.load_workbook(io.BytesIO(content)).active.values
    assert rows == [(10**15 - 1, 0.5, True), (str(2**63 - 1), "inf", None)]


def test_rows_past_a_full_sheet_go_on_in_the_next(monkeypatch):
    monkeypatch.setattr("graphmill.formats.spreadsheets.SHEET_ROWS", 4)
    book = openpyxl.load_workbook(io.BytesIO(exported(n=range(5))))
    assert [[n for (n,) in sheet.values] for sheet in book] == [["n", 0, 1, 2], ["n", 3, 4]]
