from bisect import bisect_left

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmill.storage.strings import buffers, gather_strings, search, search_sorted, sort_strings
from tests.storage.samples import text

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
# Long shared runs make ties on the first word, and NUL must differ from the end of a string.
pieces = st.sampled_from(["", "\0", "a", "b", "é", "\U0001f600", "a" * 21, "b" * 64])
string_lists = st.lists(st.lists(pieces, max_size=4).map("".join) | st.text(), max_size=80)

LARGE = {
    "digits": lambda number: str(number),
    "shared prefix": lambda number: f"https://example.org/users/{number:x}",
    "long ties": lambda number: f"{number % 3}{'é' * 40}{number % 1000}{'-' * 30}{number % 7}",
    "equal": lambda number: "same",
}


def assert_sorts(strings, array):
    order, first = sort_strings(array)
    expected = sorted(range(len(strings)), key=strings.__getitem__)
    ordered = [strings[i] for i in expected]
    assert order.tolist() == expected
    assert first.tolist() == [this != last for this, last in zip(ordered, [None, *ordered])]


@seeded
@given(string_lists)
def test_strings_sort_stably_by_their_bytes(strings):
    assert_sorts(strings, text(strings))
    assert_sorts(strings, text(["before", *strings, "after"]).slice(1, len(strings)))


@pytest.mark.parametrize("kind", LARGE)
def test_many_strings_sort_on_any_number_of_threads(kind, random, threads):
    strings = [LARGE[kind](number) for number in random.integers(0, 10**6, 110_000).tolist()]
    assert_sorts(strings, text(strings))


def test_gathering_strings_is_taking_them(random, threads):
    strings = text(["skipped", "", "é", *map(str, range(500))]).slice(1)
    for size in (0, 1, 260_000):
        places = random.integers(0, len(strings), size, np.uint32)
        gathered = gather_strings(strings, places)
        gathered.validate(full=True)
        assert gathered.equals(strings.take(places))


@seeded
@given(string_lists, string_lists)
def test_searches_give_the_place_or_where_the_string_would_go(known, others):
    known, wanted = sorted(set(known)), sorted({*others, *known[::3]})
    expected = [known.index(s) if s in known else ~bisect_left(known, s) for s in wanted]
    (data, offsets), (chars, bounds) = buffers(text(known)), buffers(text(wanted))
    places = np.empty(len(wanted), np.int64)
    search_sorted(data, offsets, chars, bounds, places)
    assert places.tolist() == expected
    spans = zip(bounds, bounds[1:])
    assert [search(data, offsets, 0, len(known), chars, *span) for span in spans] == expected
