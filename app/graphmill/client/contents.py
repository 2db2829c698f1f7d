"""A whole graph on its way from the server, and as data frames."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from graphmill.client.downloads import as_frame
from graphmill.client.records import TableInfo
from graphmill.errors import NotFound, choices, quoted

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_THREADS = 4


@dataclass
class Fetched:
    """One table. In one of edges, `ends` has each end's row in the table of its label."""

    info: TableInfo
    rows: "pa.Table"
    ends: dict[str, Any] = field(default_factory=dict)

    @property
    def end_labels(self) -> dict[str, str]:
        return {"src": str(self.info["source"]), "dst": str(self.info["target"])}

    @property
    def properties(self) -> "dict[str, pa.ChunkedArray]":
        names = self.rows.column_names[len(self.info["id_fields"]) :]
        return {name: self.rows[name] for name in names}


class Contents:
    """Every vertex has a row here, if only a blank one, so that each id is spelled only once."""

    def __init__(
        self,
        tables: Sequence[TableInfo],
        edge_sets: str | Sequence[str] | None,
        read: Callable[[TableInfo], "pa.Table"],
    ) -> None:
        chosen = _chosen(tables, edge_sets)
        with ThreadPoolExecutor(_THREADS) as pool:
            fetched = list(map(Fetched, chosen, pool.map(read, chosen)))
            self.vertices = [table for table in fetched if table.info["kind"] == "vertex"]
            self.edges = [table for table in fetched if table.info["kind"] == "edge"]
            list(pool.map(self._number, self.vertices))

    def frames(self) -> tuple["pd.DataFrame", "pd.DataFrame"]:
        ids = {table.info["name"]: table.rows["id"].to_numpy() for table in self.vertices}
        ends = {
            end: [ids[table.end_labels[end]][table.ends[end]] for table in self.edges]
            for end in ("src", "dst")
        }
        return _frame(self.vertices, {"id": list(ids.values())}), _frame(self.edges, ends)

    def _number(self, vertices: Fetched) -> None:
        import numpy as np
        import pyarrow as pa

        rows, label = vertices.rows, vertices.info["name"]
        ends = [(t, end) for t in self.edges for end, own in t.end_labels.items() if own == label]
        columns = [rows["id"], *(table.rows[end] for table, end in ends)]
        chunks = [chunk for column in columns for chunk in column.chunks]
        coded = pa.chunked_array(chunks, pa.large_string()).dictionary_encode().chunks
        places = np.concatenate([np.empty(0, np.int32), *(c.indices.to_numpy() for c in coded)])
        for (table, end), own in zip(ends, np.split(places, np.cumsum([*map(len, columns)]))[1:]):
            table.ends[end] = own
        if coded and len(rowless := coded[-1].dictionary[len(rows) :]):
            blanks = [pa.nulls(len(rowless), column.type) for column in rows.columns[1:]]
            more = pa.table([rowless, *blanks], schema=rows.schema)
            vertices.rows = pa.concat_tables([rows, more])


def _chosen(tables: Sequence[TableInfo], edge_sets: str | Sequence[str] | None) -> list[TableInfo]:
    if edge_sets is None:
        return [table for table in tables if table["kind"] != "result"]
    edges = [table for table in tables if table["kind"] == "edge"]
    wanted = {edge_sets} if isinstance(edge_sets, str) else set(edge_sets)
    known = {name for table in edges for name in (table["name"], table["label"])}
    for name in sorted(wanted - known):
        raise NotFound(f"The graph has no edges {quoted(name)}. {choices(name, known)}")
    edges = [table for table in edges if wanted & {table["name"], table["label"]}]
    joined = {label for table in edges for label in (table["source"], table["target"])}
    return [table for table in tables if table["name"] in joined] + edges


def _frame(tables: Sequence[Fetched], ids: dict[str, list[Any]]) -> "pd.DataFrame":
    """The tables' rows, each with its label, and with null in the columns that it lacks."""
    import numpy as np
    import pandas as pd

    labels = np.array([table.info["label"] for table in tables], object)
    columns = {name: np.concatenate([labels[:0], *parts]) for name, parts in ids.items()}
    columns["label"] = labels.repeat([len(table.rows) for table in tables])
    for name in dict.fromkeys(name for table in tables for name in table.properties):
        columns[name] = _series(tables, name)
    return pd.DataFrame(columns, copy=False)


def _series(tables: Sequence[Fetched], name: str) -> "pd.Series":
    """Where labels give a property different types, each value keeps its own."""
    import pandas as pd
    import pyarrow as pa

    owned = [table.properties.get(name) for table in tables]
    types = list(dict.fromkeys(column.type for column in owned if column is not None))
    parts = [
        pa.chunked_array([pa.nulls(len(table.rows), types[0])]) if column is None else column
        for table, column in zip(tables, owned)
    ]
    if len(types) > 1:
        each = (as_frame(pa.table({name: part}))[name].astype(object) for part in parts)
        return pd.concat(each, ignore_index=True)
    whole = pa.chunked_array([chunk for part in parts for chunk in part.chunks], types[0])
    return as_frame(pa.table({name: whole}))[name]
