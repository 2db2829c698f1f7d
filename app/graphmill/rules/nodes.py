"""A predicate's facts as a graph that the catalogue can run on."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.errors import Invalid, quoted
from graphmill.expressions.syntax import Value
from graphmill.operators.frames import Frame
from graphmill.parallel import Array
from graphmill.rules import kinds
from graphmill.rules.kinds import DOUBLE, Kind
from graphmill.rules.ordering import distinct_rows, distinct_words, reordered, row_ranks
from graphmill.rules.values import NULL, Values
from graphmill.storage.keys import KeyIndex, LabelKeys
from graphmill.tables.layout import Column, Layout

LABEL = "node"


class Nodes:
    """Numbers the ends in the order of their values, and `words` has the value of each number.

    A struct is known by its first field. Of several with the same one, the lowest stands for all.
    A fact with a null end is no edge.
    """

    def __init__(self, edges: Sequence[Array], given: Sequence[Kind], values: Values) -> None:
        self.values, self._kind = values, kinds.common(given[0], given[1])
        if not (whole := (edges[0] != NULL) & (edges[1] != NULL)).all():
            edges = [column[whole] for column in edges]
        ends = [values.convert(edges[end], given[end], self._kind) for end in (0, 1)]
        distinct, places = distinct_words(np.concatenate(ends))
        ranks, ordered = row_ranks([values.ranks(distinct, self._kind)], len(distinct))
        self.words = self._identities = distinct[ordered]
        self._identity = self._kind
        if kinds.field_names(self._kind):
            self._identity, firsts = kinds.parts(self._kind)[0], values.fields(self.words, 1)[0]
            merged, lowest = row_ranks([values.ranks(firsts, self._identity)], len(firsts))
            self.words, self._identities, ranks = self.words[lowest], firsts[lowest], merged[ranks]
        columns = [*np.split(reordered(ranks, places), 2), *edges[2:]]
        if len(self.words) < len(distinct):
            columns = distinct_rows(columns)
        fields = {"src": pa.array(columns[0]), "dst": pa.array(columns[1])}
        self.weight = "weight" if columns[2:] and len(distinct) else None
        if self.weight:
            fields[self.weight] = self._weights(columns, given[2])
        weights = [Column.of(name, fields[name].type) for name in list(fields)[2:]]
        keys = KeyIndex([LabelKeys(LABEL, pa.array(np.arange(len(self.words))))])
        self.frame = Frame.of(Layout(shape="edges", columns=tuple(weights)), keys, fields)

    def number_of(self, source: Value) -> int:
        constant = pa.array([source], kinds.STRING if isinstance(source, str) else None)
        kind = kinds.common(self._identity, constant.type)
        wanted = self.values.convert(self.values.encode(constant), constant.type, kind)
        known = self.values.convert(self._identities, self._identity, kind)
        for number in np.flatnonzero(known == wanted):
            return int(number)
        raise Invalid(f"the source {quoted(source)} is not an end of any edge. Check its value.")

    def spelled(self, message: str) -> str:
        """A message of the catalogue's, with values in place of the nodes' numbers."""
        return re.sub(rf"{LABEL}#(\d+)", lambda found: self._shown(int(found[1])), message)

    def _shown(self, number: int) -> str:
        return quoted(self.values.decode(self._identities[[number]], self._identity)[0].as_py())

    def _weights(self, columns: Sequence[Array], kind: Kind) -> pa.Array:
        weights = self.values.decode(columns[2], DOUBLE if kind == kinds.UNKNOWN else kind)
        usable = pc.coalesce(pc.and_(pc.is_finite(weights), pa.array(columns[2] >= 0)), False)
        if (row := pc.index(usable, False).as_py()) >= 0:
            source, target = (self._shown(columns[end][row]) for end in (0, 1))
            weight = weights[row].as_py() if weights[row].is_valid else "null"
            raise Invalid(
                f"the edge from {source} to {target} weighs {weight}. Shortest paths need finite "
                "weights of zero or more, so leave such edges out with a rule."
            )
        return weights
