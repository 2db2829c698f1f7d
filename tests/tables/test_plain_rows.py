"""Results whose rows have no key."""

from datetime import datetime, timezone

import numpy as np
import pyarrow as pa
import pytest

from graphmill.errors import Invalid
from graphmill.operators.frames import Frame, read_frames
from graphmill.operators.storing import stored
from graphmill.query.diffs.changes import Changes
from graphmill.query.diffs.comparison import Options, compare
from graphmill.query.limits import Deadline
from graphmill.query.pages import Criteria, Reading
from graphmill.storage.files import open_segment, write_segment
from graphmill.storage.keys import KeyIndex, LabelKeys
from graphmill.tables.layout import Column, Layout
from graphmill.tables.pruning import without_vertices
from graphmill.tables.snapshot import Snapshot, Version

COLUMNS = Column(name="who", type="id"), Column(name="n", type="int64", indexed=True)
LAYOUT = Layout(shape="rows", columns=COLUMNS, sorts_numbers=False)
KEYS = KeyIndex([LabelKeys("user", pa.array(range(20)))])
ROWS = [(10, 2), (3, 1), (10, 2), (7, None), (3, 5)]


@pytest.fixture
def saved(tmp_path):
    def save(rows):
        fields = [
            pa.array([row[0] for row in rows], pa.uint32()),
            pa.array([r[1] for r in rows], pa.int64()),
        ]
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        write_segment(
            folder, stored(Frame.of(LAYOUT, KEYS, dict(zip(("who", "n"), fields)))).segment
        )
        return snapshot(open_segment(folder))

    return save


def snapshot(segment):
    return Snapshot("t", LAYOUT, Version(1, datetime.now(timezone.utc), 1), [segment])


def page(table, **criteria):
    found = Reading("g", table, None, Deadline()).page(Criteria(**criteria), 100).data
    return [(int(row["who"][5:]), row["n"]) for row in found]


def test_they_keep_their_order_and_duplicates_and_can_be_searched(saved):
    table = saved(ROWS)
    assert page(table) == ROWS and len(read_frames({"t": table})["t"]) == 5
    assert page(table, match=["who:3"]) == [(3, 1), (3, 5)]
    assert page(table, filter="n > 1", order="-n") == [(3, 5), (10, 2), (10, 2)]
    assert page(table, order="who,-n") == [(3, 5), (3, 1), (7, None), (10, 2), (10, 2)]
    with pytest.raises(Invalid, match="plain rows"):
        Reading("g", table, None, Deadline()).at_vertex("user#3", 1)


@pytest.mark.parametrize(
    "old, new, expected",
    [
        (ROWS, [*ROWS[:0:-1], (7, 1)], [("removed", "user#10", None), ("added", None, "user#7")]),
        (ROWS[:1], ROWS[:1], []),
        ([], ROWS[:1], [("added", None, "user#10")]),
    ],
)
def test_a_diff_counts_whole_rows(saved, old, new, expected):
    old, new = saved(old), saved(new)
    changes = Changes(old, new, compare(old, new, Options()))
    found = changes.json_rows(np.arange(len(changes.comparison.old_rows)))
    assert [(row["change"], row["old_who"], row["new_who"]) for row in found] == expected


def test_erasing_a_vertex_drops_the_rows_that_name_it(saved):
    left = without_vertices(
        saved(ROWS).segments[0], LAYOUT, pa.array(["user#3"], pa.large_string())
    )
    assert page(snapshot(left), order="n") == [(10, 2), (10, 2), (7, None)]
