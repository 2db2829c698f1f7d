import errno
import os
import shutil
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from graphmill.datatypes import ARROW_TYPES
from graphmill.errors import Conflict
from graphmill.storage import files
from graphmill.storage.building import build_segment, narrow, number_ends
from graphmill.storage.files import open_segment, write_segment
from graphmill.storage.segment import Segment, Tombstones
from tests.storage.samples import text

COLUMNS = {
    "int64": [300, None, -1],
    "double": [0.5, -0.0, 1e308],
    "string": ["é", None, ""],
    "bool": [True, False, None],
    "date": [0, None, -1],
    "timestamp": [1, 2, None],
}


def build(edges, size=3):
    ends = [("user", pa.array([7, -1, 7])), ("item", text(["b", "c", "a"]))][: 1 + edges]
    keys, positions = number_ends([(label, pa.chunked_array([k[:size]])) for label, k in ends])
    columns = {
        type: pa.chunked_array([values[:size]], ARROW_TYPES[type])
        for type, values in COLUMNS.items()
    }
    return build_segment(keys, positions, columns, COLUMNS, unique=False)


def contents(segment):
    lists = [] if segment.edges is None else [segment.edges.outgoing, segment.edges.incoming]
    return (
        segment.keys.ids(np.arange(len(segment.keys))),
        dict(segment.columns),
        {name: order.tolist() for name, order in segment.orders.items()},
        [(side.offsets.tolist(), side.neighbors.tolist()) for side in lists],
        segment.deleted,
    )


def test_rows_are_stored_in_id_order_and_a_vertex_s_last_row_wins():
    assert build(edges=False).columns["int64"].to_pylist() == [None, -1]
    assert build(edges=True).columns["int64"].to_pylist() == [None, -1, 300]


@pytest.mark.parametrize("size", [0, 3])
@pytest.mark.parametrize("edges", [False, True])
def test_a_segment_reads_back_as_written_even_once_it_is_removed(edges, size, tmp_path):
    deleted = Tombstones(text(["x", "user#1"])[1:], text(["user#2"]), text(["item#é"]))
    segment = replace(build(edges, size), deleted=deleted)
    write_segment(tmp_path / "a", segment)
    opened = open_segment(tmp_path / "a")
    shutil.rmtree(tmp_path / "a")
    assert contents(opened) == contents(segment)


def test_open_segments_hold_no_file_descriptors(tmp_path):
    write_segment(tmp_path / "a", build(edges=True))
    before = len(os.listdir("/dev/fd"))
    opened = [open_segment(tmp_path / "a") for _ in range(50)]
    assert len(os.listdir("/dev/fd")) < before + len(opened)


@pytest.mark.parametrize("has_links", [True, False])
def test_stored_keys_are_linked_to_where_possible(has_links, tmp_path, monkeypatch):
    def refuse(source, target):
        raise OSError(errno.EPERM, "Operation not permitted")

    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    write_segment(tmp_path / "a", build(edges=False))
    write_segment(tmp_path / "b", Segment(open_segment(tmp_path / "a").keys, {}))
    assert (tmp_path / "b/keys-0.arrow").samefile(tmp_path / "a/keys-0.arrow") == has_links
    shutil.rmtree(tmp_path / "a")
    assert contents(open_segment(tmp_path / "b"))[0].to_pylist() == ["user#-1", "user#7"]


def test_a_segment_is_never_overwritten(tmp_path):
    write_segment(tmp_path / "a", build(edges=False))
    with pytest.raises(FileExistsError):
        write_segment(tmp_path / "a", build(edges=True))


def test_a_later_format_is_refused_by_name(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(files, "FORMAT_VERSION", 99)
        write_segment(tmp_path / "a", build(edges=False))
    with pytest.raises(Conflict, match="'a' has format 99"):
        open_segment(tmp_path / "a")


@pytest.mark.parametrize(
    "value, bytes",
    [(255, 1), (256, 2), (-1, 2), (2**15, 4), (-(2**31), 4), (2**31, 8), (-(2**63), 8)],
)
def test_integers_are_stored_in_the_smallest_type_that_holds_them(value, bytes):
    narrowed = narrow(pa.chunked_array([[0, None], [value]]))
    assert (narrowed.type.bit_width, narrowed.to_pylist()) == (8 * bytes, [0, None, value])
