import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmill.storage.keys import union
from tests.storage.samples import INT64_EDGES, ids_in_order, key_index, text

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
numbers = st.sets(st.integers(-12, 12) | st.sampled_from(INT64_EDGES))
words = st.sets(st.text("a#7é\0", min_size=1, max_size=3))
labels = st.fixed_dictionaries({}, optional={"user": numbers, "use": words, "User": numbers})


@seeded
@given(labels)
def test_positions_follow_label_and_then_key(keys):
    index, ids = key_index(**keys), ids_in_order(**keys)
    backwards = np.arange(len(ids))[::-1]
    assert len(index) == len(ids)
    assert [index.id_at(position) for position in range(len(ids))] == ids
    assert index.ids(backwards).to_pylist() == ids[::-1]
    assert index.take(np.arange(0, len(ids), 2)).find(text(ids[::2])).tolist() == list(
        range(len(ids[::2]))
    )


@seeded
@given(labels, labels)
def test_every_way_of_finding_a_vertex_agrees(ours, theirs):
    index, ids, wanted = key_index(**ours), ids_in_order(**ours), ids_in_order(**theirs)
    expected = [ids.index(id) if id in ids else -1 for id in wanted]
    assert [index.position_of(id) for id in wanted] == expected
    assert index.find(text(wanted)).tolist() == expected
    assert index.locate(key_index(**theirs)).tolist() == expected


@pytest.mark.parametrize(
    "key",
    ["", "-", "-0", "00", "01", "+1", "1.0", " 1", "1\n", "١", "1#", "0x1", "--1"]
    + [str(key + wrap) for key in INT64_EDGES for wrap in (2**64, -(2**64))],
)
def test_only_the_plain_spelling_names_an_integer_key(key):
    index = key_index(user=INT64_EDGES)
    assert index.position_of(f"user#{key}") == -1
    assert index.find(text([f"user#{key}", "user#1", "user", "", None])).tolist() == [
        -1,
        INT64_EDGES.index(1),
        *[-1] * 3,
    ]


def test_text_that_is_not_unicode_names_no_vertex():
    assert key_index(user=["a"]).position_of("user#\ud800") == -1


@seeded
@given(st.lists(labels, max_size=6))
def test_a_union_has_each_vertex_once_and_says_where_it_went(parts):
    merged, moves = union([key_index(**part) for part in parts])
    everything = {}
    for part, move in zip(parts, moves):
        assert merged.ids(move).to_pylist() == ids_in_order(**part)
        for label, keys in part.items():
            everything.setdefault(label, set()).update(keys)
    assert merged.ids(np.arange(len(merged))).to_pylist() == ids_in_order(**everything)


@pytest.mark.parametrize("spell", [int, str])
def test_large_indexes_unite_on_any_number_of_threads(spell, random, threads):
    parts = [
        set(map(spell, random.integers(-200_000, 200_000, size).tolist()))
        for size in (130_000, 40, 150_000)
    ]
    indexes = [key_index(user=part) for part in parts]
    merged, moves = union(indexes)
    assert merged.parts["user"].array.to_pylist() == sorted(set().union(*parts))
    for index, move in zip(indexes, moves):
        assert merged.parts["user"].array.take(move).equals(index.parts["user"].array)
        assert np.array_equal(merged.locate(index), move)
