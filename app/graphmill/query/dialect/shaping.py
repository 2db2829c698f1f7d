"""Steps that sort, cut, count and show what a traversal has reached."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.formats.writing import as_text
from graphmill.parallel import Array
from graphmill.query.dialect.batches import Batch, common_column
from graphmill.query.dialect.streams import Elements, Values, with_both_spellings
from graphmill.query.dialect.view import GraphView
from graphmill.query.ids import rank_ids
from graphmill.query.limits import OverLimit
from graphmill.query.ordering import SortKey, first_in_order
from graphmill.query.output import json_values

MAX_FRONTIER = 2_000_000
MAX_GROUPS = 100_000


def sliced(elements: Elements, start: int, stop: int) -> Elements:
    def batches(most: int | None) -> Iterator[Batch]:
        end, seen = stop if most is None else min(stop, start + most), 0
        # Nothing can hold more than this, so a larger bound would only mislead the steps before.
        for batch in elements.batches(end if end < 2**40 else None) if start < end else ():
            first, last = max(start - seen, 0), min(end - seen, len(batch))
            if first < last:
                yield batch if last - first == len(batch) else batch.take(np.arange(first, last))
            if (seen := seen + len(batch)) >= end:
                return

    return elements.through(batches)


def ordered(
    view: GraphView, elements: Elements, order: Sequence[SortKey], presorted: bool = False
) -> Elements:
    """Ties are in id order. A `presorted` source may leave out what is not among its own first."""
    keys = [*order, *map(SortKey, elements.id_fields)]

    def sort(batch: Batch, most: int | None) -> Batch:
        def read(name: str, places: Array) -> pa.Array:
            values = batch.take(places).column(name)
            if common_column(batch.tables, name).type != "id":
                return values
            ranks = rank_ids(values, view.read.values())
            return pa.array(ranks, mask=ranks < 0)

        return batch.take(first_in_order(np.arange(len(batch)), keys, read, most))

    def batches(most: int | None) -> Iterator[Batch]:
        source = elements.batches(most if presorted else None)
        for batch in _gathered(source, lambda pool: pool if most is None else sort(pool, most)):
            yield sort(batch, None) if most is None else batch

    return elements.through(batches)


def distinct(elements: Elements, field: str | None) -> Elements:
    """The first element with each value of a field or, with none, each edge once."""

    def firsts(batch: Batch) -> Batch:
        if field is None:
            sizes = np.array([max(table.size, 1) for table in batch.tables])
            tables = np.array([batch.tables.index(table) for table in batch.tables])
            codes = batch.rows % sizes[batch.owners] * len(tables) + tables[batch.owners]
        else:
            codes = pc.dictionary_encode(batch.column(field)).indices.fill_null(-1).to_numpy()
        return batch.take(np.sort(np.unique(codes, return_index=True)[1]))

    return elements.through(lambda most: _gathered(elements.batches(None), firsts, most))


def counted(stream: Elements | Values) -> Values:
    return _one_value(stream.count)


def group_counts(elements: Elements, field: str) -> Values:
    """One object with the count of each value, largest first. Nulls make no group."""

    def groups() -> dict[str, int]:
        total = None
        for batch in filter(len, elements.batches(None)):
            found = pc.value_counts(batch.column(field).drop_null())
            counts = pa.table(found.flatten(), ["value", "count_sum"])
            if total is not None:
                both = pa.concat_tables([total, counts]).combine_chunks()
                merged = both.group_by("value").aggregate([("count_sum", "sum")])
                counts = pa.table([merged["value"], merged["count_sum_sum"]], counts.column_names)
            if len(total := counts) > MAX_GROUPS:
                raise OverLimit(
                    f"'{field}' has over {MAX_GROUPS:,} values to count. Filter first, or group "
                    "them in a transform job."
                )
        if total is None or not len(total):
            return {}
        total = total.sort_by([("count_sum", "descending"), ("value", "ascending")])
        values, sizes = (pa.concat_arrays(column.chunks) for column in total.columns)
        if common_column(elements.tables, field).unreachable:
            return dict(zip(map(str, json_values(values, True)), json_values(sizes)))
        return dict(zip(json_values(as_text(values)), json_values(sizes)))

    return _one_value(groups)


def field_values(elements: Elements, fields: Sequence[str]) -> Values:
    """Each element's values of these fields in turn, less the nulls."""

    def present() -> Iterator[tuple[Batch, Array]]:
        for batch in filter(len, elements.batches(None) if fields else ()):
            masks = [batch.column(f).is_valid().to_numpy(zero_copy_only=False) for f in fields]
            yield batch, np.flatnonzero(np.column_stack(masks))

    def read(start: int, stop: int) -> list[Any]:
        found, seen = [], 0
        for batch, cells in present():
            places, which = np.divmod(cells[max(start - seen, 0) : stop - seen], len(fields))
            found += [row[fields[i]] for row, i in zip(batch.take(places).json(), which.tolist())]
            if (seen := seen + len(cells)) >= stop:
                break
        return found

    return Values(read, lambda: sum(len(cells) for _, cells in present()))


def sliced_values(values: Values, start: int, stop: int) -> Values:
    def read(first: int, last: int) -> list[Any]:
        first, last = start + first, min(start + last, stop)
        return values.read(first, last) if first < last else []

    return Values(read, lambda: max(min(values.count(), stop) - start, 0))


def finished(elements: Elements) -> Values:
    """The elements as an answer shows them."""

    def read(start: int, stop: int) -> list[Any]:
        rows = [
            row for batch in sliced(elements, start, stop).batches(None) for row in batch.json()
        ]
        if elements.value is not None:
            return [row[elements.value] for row in rows]
        if elements.shown is not None:
            rows = [{name: row[name] for name in row if name in elements.shown} for row in rows]
        return list(map(with_both_spellings, rows))

    return Values(read, elements.count)


def showing(elements: Elements, fields: Sequence[str]) -> Elements:
    return replace(elements, shown=frozenset([*elements.id_fields, "label", *fields]))


def _one_value(compute: Callable[[], Any]) -> Values:
    return Values(lambda start, stop: [compute()][start:stop], lambda: 1)


def _gathered(
    batches: Iterator[Batch], shrink: Callable[[Batch], Batch], enough: int | None = None
) -> Iterator[Batch]:
    """All the batches as one, if any. Shrinking the pool only as it doubles keeps this linear."""
    pool: list[Batch] = []
    size = kept = 0
    for batch in filter(len, batches):
        pool.append(batch)
        if (size := size + len(batch)) > min(2 * kept, MAX_FRONTIER):
            pool = [shrink(Batch.joined(pool))]
            size = kept = len(pool[0])
            if kept > MAX_FRONTIER:
                raise OverLimit(
                    f"The query would hold over {MAX_FRONTIER:,} vertices or edges at once. Filter "
                    "or limit them before order() and dedup()."
                )
            if enough is not None and kept >= enough:
                break
    if pool:
        yield pool[0] if size == kept else shrink(Batch.joined(pool))
