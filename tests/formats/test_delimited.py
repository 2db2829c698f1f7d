import bz2
import csv
import gzip
import io

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graphmill.errors import GraphmillError, Invalid, TooLarge

QUICK = settings(
    derandomize=True,
    deadline=None,
    max_examples=80,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@QUICK
@given(
    st.lists(st.tuples(st.integers(-(2**63), 2**63 - 1), st.text('a,"\n\r é\\', min_size=1))),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_blocks_give_what_the_csv_module_wrote(load, small_blocks, rows, line_end):
    text = io.StringIO(newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator=line_end)
    writer.writerows([("id", "note"), *rows])
    assert load(text.getvalue(), labels=["user"], properties={"note": "string"}).rows == rows


@QUICK
@given(st.text('1a,;"\n\r \t#.\\N-', max_size=60), st.sampled_from(["", "src,dst,x\n"]))
def test_any_text_is_accounted_for_or_refused_with_a_message(load, small_blocks, body, header):
    try:
        result = load(header + body, on_error="skip")
    except GraphmillError as error:
        assert "data.csv" in str(error)
    else:
        assert result.report.rows_read <= len(body.splitlines())
        assert all(row[0] is not None and row[1] is not None for row in result.rows)


@pytest.mark.parametrize("on_error", ["fail", "skip"])
@pytest.mark.parametrize("tail", ["3,4,c\n", '3,4,"c"\n'])
def test_an_unclosed_quote_fails_even_when_skipping(load, on_error, tail):
    with pytest.raises(Invalid, match="line 3: a quote opens and is not closed"):
        load(f'src,dst,note\n1,2,a\n2,3,"b\n{tail}', on_error=on_error)


def test_errors_count_lines_as_an_editor_does(load, small_blocks):
    text = 'Title\r\n\r\nsrc,dst,note\r\n1,2,"a\r\nb"\r\n\r\n' + "1,2,c\r\n" * 20 + "1,2\r\n"
    with pytest.raises(Invalid, match="'data.csv', line 27: expected 3 cells but found 2"):
        load(text)


def test_bytes_that_are_not_utf8_are_found_past_the_sample(load, small_blocks):
    with pytest.raises(Invalid, match="line 22: byte 0xe9"):
        load(b"src,dst\n" + b"a,b\n" * 20 + b"a,\xe9\n")


def test_a_row_past_the_limit_is_refused(load):
    with pytest.raises(Invalid, match="line 20002: the row is longer"):
        load("src,dst\n" + "1,2\n" * 20_000 + "1," + "x" * (2 << 20) + "\n")


def test_a_repeated_header_is_a_bad_row(load):
    with pytest.raises(Invalid, match="line 3: the header comes again"):
        load("src,dst\na,b\nsrc,dst\nb,c\n")


@pytest.mark.parametrize("suffix", CODECS)
def test_a_compressed_file_is_known_by_its_name(load, suffix):
    packed = CODECS[suffix](b"1\t2\n" * 100)
    assert load(packed, name=f"E.TSV.{suffix.upper()}").rows == [(1, 2)] * 100
    with pytest.raises(TooLarge, match="399 bytes"):
        load(packed, name=f"e.{suffix}", max_bytes=399)
    with pytest.raises(Invalid, match="is not whole"):
        load(packed[:-6], name=f"e.{suffix}")
    with pytest.raises(Invalid, match=f"ends in .{suffix}"):
        load(packed, name="")
