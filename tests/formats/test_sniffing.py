import pytest
from pydantic import ValidationError

from graphmill.errors import Invalid
from graphmill.formats.options import ReadOptions

CLEAN = "src,dst,weight\n1,2,0.5\n2,3,1.5\n"
ROWS = [(1, 2, 0.5), (2, 3, 1.5)]
SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas without header": "1;2;0,5\n2;3;1,5\n",
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned with spaces": "  1   2 0.5 \n  2   3 1.5\n",
    "no header": "1,2,0.5\n2,3,1.5",
    "byte-order mark": "\ufeff" + CLEAN,
    "byte-order mark before a key": "\ufeff1,2,0.5\n2,3,1.5\n",
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\nsrc,dst,weight\n\n1,2,0.5\n,,\n  \n2,3,1.5\n,,,,\n",
    "title": "Friends, 2022\n\n" + CLEAN,
    "padded title": "Friends,,\nExported,today,\n" + CLEAN,
    "comments": "# A graph, directed\n# FromNodeId\tToNodeId\n1\t2\t0.5\n2\t3\t1.5\n",
    "header in a comment": "# target source weight\n2 1 0.5\n3 2 1.5\n",
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces and quotes": ' "src" , dst, weight \n "1", 2 ,"0.5"\n2, " 3",1.5\n',
    "trailing separators": CLEAN.replace("\n", ",\n"),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(load, text):
    result = load(text)
    assert (result.rows, result.reader.properties) == (ROWS, {"weight": "double"})


def test_the_report_says_how_the_file_was_read(load):
    file = load("Friends\n\nTo;From\n1;2\n").report.files[0]
    assert (file.format, file.separator, file.header, file.skipped_lines) == ("csv", ";", True, 2)
    assert file.roles == {"src": "From", "dst": "To"}


def test_a_first_row_whose_keys_come_again_is_data(load):
    assert load("#ai,#ml\n#ml,#data\n").rows == [("#ai", "#ml"), ("#ml", "#data")]


def test_a_first_row_that_could_be_names_or_data_needs_the_option(load):
    with pytest.raises(Invalid, match="header=true"):
        load("ann,bo\ncy,di\n")
    assert load("ann,bo\ncy,di\n", header=False).rows == [("ann", "bo"), ("cy", "di")]
    assert load("ann,bo\ncy,di\n", header=True).rows == [("cy", "di")]


def test_a_header_of_years_is_not_taken_for_data(load):
    with pytest.raises(Invalid, match="header=true"):
        load("name,2021,2022\nann,1,2\n", labels=["user"])


def test_two_likely_separators_need_the_option(load):
    with pytest.raises(Invalid, match="separator=comma or separator=pipe"):
        load("a,b|c\nb,a|d\n")
    assert load("a,b|c\nb,a|d\n", separator="pipe", header=False).rows[0] == ("a,b", "c")


def test_a_list_of_names_is_one_column(load):
    rows = load("name\nNew York\nLos Angeles\n", labels=["city"]).rows
    assert rows == [("New York",), ("Los Angeles",)]


def test_a_short_first_row_of_data_is_not_dropped_as_a_title(load):
    with pytest.raises(Invalid):
        load("1\n1,2\n2,3\n")


def test_a_header_alone_gives_no_rows(load):
    result = load("src,dst,note\n")
    assert (result.rows, result.reader.properties) == ([], {"note": "string"})


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "is empty"),
        ("src,dst\n1,2\n".encode("utf-16"), "UTF-8"),
        ("src,dst\n1,2\n".encode("utf-16-le"), "UTF-8"),
        ("src,dst\na,b\nZoë,b\n".encode("latin-1"), "line 3: byte 0xeb is not UTF-8"),
        (b"PK\x03\x04", "zip archive"),
        (b"src,dst" + b",x" * 1000 + b"\n", "over 1,000 columns"),
        (b"x" * (2 << 20), "line 1: the row is longer"),
    ],
    ids=["empty", "utf-16", "utf-16-le", "latin-1", "zip", "wide", "long"],
)
def test_an_unreadable_file_is_refused_with_the_cause(load, content, message):
    with pytest.raises(Invalid, match=message):
        load(content)


@pytest.mark.parametrize("separator", ["", "ab", '"', "§"])
def test_a_separator_is_one_ascii_mark(separator):
    with pytest.raises(ValidationError, match="is no separator"):
        ReadOptions(separator=separator)
