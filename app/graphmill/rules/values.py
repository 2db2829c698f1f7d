"""Every value as one 64-bit word, so that joining and comparing need no types.

A number, a time or a truth is its own bits. Text is its code in a dictionary that starts with the
vertices' ids, so a vertex is its position. A list or a struct is the code of its members' words.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.errors import Invalid
from graphmill.expressions.conversions import TYPES
from graphmill.parallel import Array
from graphmill.rules.dictionary import Dictionary
from graphmill.rules.kinds import (
    BOOL,
    DOUBLE,
    INT,
    STRING,
    UNKNOWN,
    VERTEX,
    Kind,
    alike,
    arrow_type,
    field_names,
    parts,
)
from graphmill.rules.limits import BYTES_PER_FACT, Budget
from graphmill.rules.ordering import distinct_words, row_ranks
from graphmill.storage import strings
from graphmill.storage.encoding import encode_keys
from graphmill.storage.keys import KeyIndex
from graphmill.storage.sorting import gather

# A NaN that no arithmetic makes, and an integer that data is most unlikely to hold.
NULL = 0x7FFD_9E37_79B9_7F4B
NAN = int(np.float64(np.nan).view(np.int64))
_NO_SIGN = 0x7FFF_FFFF_FFFF_FFFF


class Values:
    def __init__(self, vertices: KeyIndex, budget: Budget) -> None:
        self.vertices, self.budget, self._nested = vertices, budget, Dictionary()

    @cached_property
    def texts(self) -> Dictionary:
        """Made on first use, so a program that only joins vertices never spells their ids."""
        texts = Dictionary()
        texts.codes(*strings.buffers(self.vertices.ids(np.arange(len(self.vertices)))))
        return texts

    def encode(self, array: pa.Array, computed: bool = False) -> Array:
        """Text that was `computed` counts against the budget."""
        if array.null_count == len(array):
            return np.full(len(array), NULL)
        if array.null_count:
            words = np.full(len(array), NULL)
            words[np.asarray(array.is_valid())] = self.encode(array.drop_null(), computed)
            return words
        if field_names(array.type):
            return self.pack_fields([self.encode(field) for field in array.flatten()], len(array))
        if parts(array.type):
            offsets = array.offsets.to_numpy()
            return self.pack(self.encode(array.flatten()), offsets - offsets[0])
        if array.type == STRING:
            return self._codes(self.texts, *strings.buffers(array), computed)
        if array.type == DOUBLE:
            # Adding zero turns -0.0 into 0.0.
            numbers = array.to_numpy() + 0.0
            return np.where(np.isnan(numbers), np.nan, numbers).view(np.int64)
        words = array.to_numpy(zero_copy_only=False).astype(np.int64, copy=False)
        if array.type == INT and (words == NULL).any():
            raise Invalid(f"rules cannot hold the number {NULL}, which stands for null in them.")
        return words

    def decode(self, words: Array, kind: Kind, unknown: Kind = STRING) -> pa.Array:
        """`unknown` is the type for a column of nothing but nulls."""
        known = words != NULL
        if kind == UNKNOWN or not known.any():
            return pa.nulls(len(words), arrow_type(kind, unknown))
        if not known.all():
            places = pa.array(np.cumsum(known) - 1, mask=~known)
            return self.decode(words[known], kind).take(places)
        if names := field_names(kind):
            fields = map(self.decode, self.fields(words, len(names)), parts(kind))
            return pa.StructArray.from_arrays(list(fields), names)
        if parts(kind):
            items, offsets = self.unpack(words)
            return pa.LargeListArray.from_arrays(offsets, self.decode(items, kind.value_type))
        if kind == VERTEX and words.max() < len(self.vertices):
            return self.vertices.ids(words)
        if kind in (STRING, VERTEX):
            return self.texts.entries(words)
        if kind in (BOOL, TYPES["date"]):
            return pc.cast(pa.array(words.astype(np.int32)), kind)
        return pa.array(words).view(kind)

    def convert(self, words: Array, kind: Kind, wider: Kind) -> Array:
        if alike(kind, wider):
            return words
        if names := field_names(kind):
            fields = map(self.convert, self.fields(words, len(names)), parts(kind), parts(wider))
            converted = self.pack_fields(list(fields), len(words))
        elif parts(kind):
            items, offsets = self.unpack(words)
            converted = self.pack(self.convert(items, kind.value_type, wider.value_type), offsets)
        else:
            converted = words.astype(np.float64).view(np.int64)
        return np.where(words == NULL, NULL, converted)

    def ranks(self, words: Array, kind: Kind) -> Array:
        """Numbers that sort as the values do. Lists and structs sort member by member."""
        if kind == DOUBLE:
            return words ^ (words >> 63 & _NO_SIGN)
        if kind != STRING and not parts(kind):
            return words
        distinct, places = distinct_words(words)
        codes = distinct[distinct != NULL]
        if not len(codes):
            return words
        if names := field_names(kind):
            fields = list(map(self.ranks, self.fields(codes, len(names)), parts(kind)))
            ranks = row_ranks(fields, len(codes))[0]
        else:
            texts = self._sortable(codes, kind) if parts(kind) else self.texts.entries(codes)
            ranks = encode_keys(pa.chunked_array([texts]))[1]
        return gather(np.append(ranks.astype(np.int64), NULL), places)

    def pack(self, items: Array, offsets: Array) -> Array:
        """The word of each list that the offsets mark out."""
        return self._codes(self._nested, items.view(np.uint8), 8 * offsets, True)

    def pack_fields(self, fields: Sequence[Array], size: int) -> Array:
        items = np.stack(fields, axis=1).ravel() if fields else np.empty(0, np.int64)
        return self.pack(items, len(fields) * np.arange(size + 1))

    def lengths(self, lists: Array) -> Array:
        """Null has no items."""
        known, offsets = lists != NULL, self._nested.offsets
        return (offsets[(lists + 1) * known] - offsets[lists * known]) // 8

    def unpack(self, lists: Array) -> tuple[Array, Array]:
        """The items of the lists, end to end, and the offset at which each list starts."""
        offsets = np.append(0, np.cumsum(self.lengths(lists)))
        if offsets[-1] > self.budget.bounds.max_facts:
            raise Invalid(
                f"the lists here have {offsets[-1]:,} items in all, which is more than max_facts. "
                "Keep fewer of them, or raise max_facts."
            )
        data = strings.buffers(self._nested.entries(lists[lists != NULL]))[0]
        return data.view(np.int64), offsets

    def fields(self, structs: Array, count: int) -> list[Array]:
        """The first so many fields. Those of null are null."""
        known, nested = structs != NULL, self._nested
        members, starts = nested.data[: nested.size].view(np.int64), nested.offsets[structs[known]]
        fields = np.full((count, len(structs)), NULL)
        for place, field in enumerate(fields):
            field[known] = members[starts // 8 + place]
        return list(fields)

    def _sortable(self, lists: Array, kind: Kind) -> pa.Array:
        """Bytes that sort as the lists do."""
        items, offsets = self.unpack(lists)
        places = distinct_words(self.ranks(items, kind.value_type))[1]
        return strings.from_buffers(places.astype(">u4").view(np.uint8), 4 * offsets)

    def _codes(self, dictionary: Dictionary, data: Array, offsets: Array, spend: bool) -> Array:
        before = dictionary.size
        codes = dictionary.codes(data, offsets)
        if spend:
            self.budget.spend(dictionary.size // BYTES_PER_FACT - before // BYTES_PER_FACT)
        return codes
