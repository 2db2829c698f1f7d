"""The key index: the vertices of a segment or projection, numbered in id order."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import plain_integer
from graphmill.parallel import Array, even_spans, kernel, parallel_map
from graphmill.storage import strings
from graphmill.storage.encoding import gather_keys

_NO_SEPARATOR = pa.scalar("", pa.large_string())


class LabelKeys:
    """One label's distinct keys, sorted. `file` names a stored copy that can be linked to."""

    def __init__(self, label: str, array: pa.Array, file: Path | None = None) -> None:
        self.label, self.array, self.file = label, array, file
        self.is_text = array.type != pa.int64()
        self._prefix = np.frombuffer(f"{label}#".encode(), np.uint8)
        if self.is_text:
            self._data, self._offsets = strings.buffers(array)
        else:
            self._numbers = array.to_numpy()

    def __len__(self) -> int:
        return len(self.array)

    def place_of(self, key: str) -> int:
        """The key's place, or a negative number."""
        if self.is_text:
            text = np.frombuffer(key.encode(errors="surrogatepass"), np.uint8)
            return strings.search(self._data, self._offsets, 0, len(self), text, 0, len(text))
        if (number := plain_integer(key)) is None:
            return -1
        return _bisect(self._numbers, 0, len(self._numbers), number)

    def id_at(self, place: int) -> str:
        if not self.is_text:
            return f"{self.label}#{self._numbers.item(place)}"
        key = self._data.data[self._offsets.item(place) : self._offsets.item(place + 1)]
        return f"{self.label}#{str(key, 'utf-8')}"

    def ids(self, places: Array) -> pa.Array:
        keys = gather_keys(self.array, places.astype(np.uint32)).cast(pa.large_string())
        prefix = pa.scalar(f"{self.label}#", pa.large_string())
        return pc.binary_join_element_wise(prefix, keys, _NO_SEPARATOR)

    def find(self, text: Array, bounds: Array, first: int, positions: Array) -> None:
        """Set the positions of those ids that are among these keys, counting from `first`."""
        if self.is_text:
            _find_text(self._data, self._offsets, self._prefix, text, bounds, first, positions)
        else:
            _find_numbers(self._numbers, self._prefix, text, bounds, first, positions)

    def search(self, other: "LabelKeys") -> Array:
        """The place of each of the other's keys, or the complement (`~`) of where it would go."""
        places = np.empty(len(other), np.int64)

        def search_span(span: tuple[int, int]) -> None:
            start, stop = span
            if self.is_text:
                wanted = other._data, other._offsets[start : stop + 1]
                strings.search_sorted(self._data, self._offsets, *wanted, places[start:stop])
            else:
                _search_numbers(self._numbers, other._numbers[start:stop], places[start:stop])

        parallel_map(search_span, even_spans(len(other)))
        return places

    def take(self, places: Array) -> "LabelKeys":
        if len(places) == len(self):
            return self
        return LabelKeys(self.label, gather_keys(self.array, places.astype(np.uint32)))


class KeyIndex:
    """Vertices ordered by label and then key. A vertex's number in that order is its position."""

    def __init__(self, parts: Sequence[LabelKeys]) -> None:
        ordered = sorted((part for part in parts if len(part)), key=lambda part: part.label)
        self.parts: Mapping[str, LabelKeys] = {part.label: part for part in ordered}
        self._ordered = ordered
        self._starts: list[int] = np.cumsum([0, *map(len, ordered)]).tolist()
        self._spans = dict(zip(self.parts, map(slice, self._starts, self._starts[1:])))

    def __len__(self) -> int:
        return self._starts[-1]

    def span(self, label: str) -> slice:
        """The positions of a label's vertices."""
        return self._spans.get(label, slice(0, 0))

    def position_of(self, id: str) -> int:
        """The position of one id, or -1."""
        label, _, key = id.partition("#")
        part = self.parts.get(label)
        place = -1 if part is None else part.place_of(key)
        return -1 if place < 0 else int(self._spans[label].start + place)

    def id_at(self, position: int) -> str:
        part = bisect_right(self._starts, position) - 1
        return self._ordered[part].id_at(position - self._starts[part])

    def find(self, ids: pa.Array) -> Array:
        """The position of each id in a `large_string` array, or -1."""
        positions = np.full(len(ids), -1, np.int64)
        text, bounds = strings.buffers(ids)
        for part, start in zip(self._ordered, self._starts):
            part.find(text, bounds, start, positions)
        return positions

    def ids(self, positions: Array) -> pa.Array:
        """The `label#key` text at each position."""
        if not len(positions):
            return pa.array([], pa.large_string())
        if len(self._ordered) == 1:
            return self._ordered[0].ids(positions)
        parts = np.searchsorted(self._starts, positions, "right") - 1
        pieces = [
            (where := np.flatnonzero(parts == i), part.ids(positions[where] - self._starts[i]))
            for i, part in enumerate(self._ordered)
        ]
        return interleave(pieces)

    def spell(self, positions: pa.Array) -> pa.Array:
        """As `ids`, with nulls. Where positions outnumber the vertices, each is spelled once."""
        if len(positions) > len(self):
            texts = self.ids(np.arange(len(self), dtype=np.uint32))
            if positions.null_count:
                return texts.take(positions)
            return strings.gather_strings(texts, positions.to_numpy())
        texts = self.ids(positions.fill_null(0).to_numpy())
        return pc.if_else(positions.is_valid(), texts, None) if positions.null_count else texts

    def locate(self, other: "KeyIndex") -> Array:
        """The position here of each vertex of the other index, or -1."""
        positions = np.full(len(other), -1, np.int64)
        for label, theirs in other.parts.items():
            ours = self.parts.get(label)
            if ours is not None and ours.is_text == theirs.is_text:
                places = ours.search(theirs)
                first = self.span(label).start
                positions[other.span(label)] = np.where(places < 0, -1, places + first)
        return positions

    def take(self, positions: Array) -> "KeyIndex":
        """The vertices at these rising positions."""
        pieces = np.split(positions, np.searchsorted(positions, self._starts[1:-1]))
        return KeyIndex(
            [part.take(at - start) for part, at, start in zip(self._ordered, pieces, self._starts)]
        )


def interleave(pieces: Sequence[tuple[Array, pa.Array]]) -> pa.Array:
    """One array from pieces that each give some places and the values that belong there."""
    places = np.concatenate([where for where, _ in pieces])
    sources = np.empty(len(places), np.int64)
    sources[places] = np.arange(len(places))
    return pa.concat_arrays([values for _, values in pieces]).take(sources)


def union(indexes: Sequence[KeyIndex]) -> tuple[KeyIndex, list[Array]]:
    """All the vertices of several indexes, and for each index its vertices' new positions."""
    parts: list[LabelKeys] = []
    moves = [np.empty(len(index), np.uint32) for index in indexes]
    for label in sorted({name for index in indexes for name in index.parts}):
        holders = [i for i, index in enumerate(indexes) if label in index.parts]
        merged, places = _merge([indexes[i].parts[label] for i in holders])
        first = np.uint32(sum(map(len, parts)))
        for i, place in zip(holders, places):
            np.add(place, first, out=moves[i][indexes[i].span(label)])
        parts.append(merged)
    return KeyIndex(parts), moves


def _merge(parts: Sequence[LabelKeys]) -> tuple[LabelKeys, list[Array]]:
    if len(parts) == 1:
        return parts[0], [np.arange(len(parts[0]), dtype=np.uint32)]
    half = len(parts) // 2
    (left, left_places), (right, right_places) = _merge(parts[:half]), _merge(parts[half:])
    if len(left) >= len(right):
        merged, left_moves, right_moves = _insert_keys(left, right)
    else:
        merged, right_moves, left_moves = _insert_keys(right, left)

    def follow(moves: Array, places: list[Array]) -> list[Array]:
        return [moves] if len(places) == 1 else [moves[place] for place in places]

    return merged, follow(left_moves, left_places) + follow(right_moves, right_places)


def _insert_keys(large: LabelKeys, small: LabelKeys) -> tuple[LabelKeys, Array, Array]:
    large_moves, small_moves, sources = _plan_merge(large.search(small), len(large))
    if len(sources) == len(large):
        return large, large_moves, small_moves
    merged = gather_keys(pa.concat_arrays([large.array, small.array]), sources)
    return LabelKeys(large.label, merged), large_moves, small_moves


@kernel("i8[], i8")
def _plan_merge(places: Array, size: int) -> tuple[Array, Array, Array]:
    """Where the keys of both sides go, and where in the two, end to end, each merged key is."""
    large_moves, small_moves = np.empty(size, np.uint32), np.empty(len(places), np.uint32)
    sources = np.empty(size + len(places), np.uint32)
    count = taken = 0
    for i in range(len(places) + 1):
        place = ~size if i == len(places) else places[i]
        while taken < (place + 1 if place >= 0 else ~place):
            large_moves[taken], sources[count] = count, taken
            count, taken = count + 1, taken + 1
        if i < len(places):
            if place < 0:
                sources[count] = size + i
                count += 1
            small_moves[i] = count - 1
    return large_moves, small_moves, sources[:count]


@kernel("i8[], i8, i8, i8")
def _bisect(numbers: Array, low: int, high: int, number: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if numbers[np.uint64(middle)] < number:
            low = middle + 1
        else:
            high = middle
    return low if low < len(numbers) and numbers[low] == number else ~low


@kernel("i8[], i8[], i8[]!")
def _search_numbers(numbers: Array, wanted: Array, places: Array) -> None:
    low = 0
    for i in range(len(wanted)):
        step = 1
        while low + step < len(numbers) and numbers[low + step] < wanted[i]:
            step *= 2
        places[i] = _bisect(numbers, low, min(low + step, len(numbers)), wanted[i])
        low = max(places[i], ~places[i])


@kernel()
def _key_start(prefix: Array, text: Array, start: int, stop: int) -> int:
    """Where the key starts in an id that has this prefix and a key, or else -1."""
    key = start + len(prefix)
    fits = key < stop and strings.compare(prefix, 0, len(prefix), text, start, key) == 0
    return key if fits else -1


@kernel("u1[], i8[], u1[], u1[], i8[], i8, i8[]!")
def _find_text(
    data: Array, offsets: Array, prefix: Array, text: Array, bounds: Array, first: int, out: Array
) -> None:
    for i in range(len(out)):
        start = _key_start(prefix, text, bounds[i], bounds[i + 1])
        if start >= 0:
            place = strings.search(data, offsets, 0, len(offsets) - 1, text, start, bounds[i + 1])
            if place >= 0:
                out[i] = first + place


@kernel("i8[], u1[], u1[], i8[], i8, i8[]!")
def _find_numbers(
    numbers: Array, prefix: Array, text: Array, bounds: Array, first: int, out: Array
) -> None:
    wanted, asked, count = np.empty(len(out), np.int64), np.empty(len(out), np.int64), 0
    for i in range(len(out)):
        start, stop = _key_start(prefix, text, bounds[i], bounds[i + 1]), bounds[i + 1]
        if start < 0:
            continue
        negative = text[start] == ord("-")
        start += negative
        plain = 0 < stop - start <= 19 and (text[start] != ord("0") or stop - start == 1)
        number = 0
        for j in range(np.uint64(start), np.uint64(stop)):
            plain &= ord("0") <= text[j] <= ord("9")
            number = 10 * number + (text[j] - ord("0"))
        number = -number if negative else number
        # Nineteen digits that overflow wrap to the other sign.
        if plain and (number < 0) == negative:
            wanted[count], asked[count] = number, i
            count += 1
    # All the searches take each step together, so that their cache misses overlap.
    places, size = np.zeros(count, np.uint64), len(numbers)
    while size > 1:
        half = np.uint64(size >> 1)
        for i in range(np.uint64(count)):
            places[i] += half * np.uint64(numbers[places[i] + half] <= wanted[i])
        size -= size >> 1
    for i in range(count if size else 0):
        if numbers[places[i]] == wanted[i]:
            out[asked[i]] = first + np.int64(places[i])
