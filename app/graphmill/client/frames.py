"""A whole graph on its way to the server: Python objects and data frames as Arrow files."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from graphmill.client.records import Json
from graphmill.errors import Invalid, choices, quoted

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

# One frame whose rows have a label, or a frame for each label.
Frames = Union["pd.DataFrame", Mapping[str, "pd.DataFrame"], None]
# Tables by the names that the server's messages give them. Columns are marked as Neptune's are.
Files = dict[str, "pa.Table"]


class Elements:
    """Vertices or edges, kept apart by label, since a property's type may differ between labels."""

    def __init__(self, *id_columns: str) -> None:
        self._id_columns = id_columns
        self._ids: dict[str, list[Any]] = defaultdict(list)
        self._properties: dict[str, list[Json]] = defaultdict(list)

    def add(self, label: str, ids: Sequence[Any], properties: Json) -> None:
        self._ids[label].extend(ids)
        self._properties[label].append(properties)

    def files(self) -> Files:
        kind = "vertices" if len(self._id_columns) == 1 else "edges"
        return {f"{kind} {label}": self._table(label) for label in self._ids}

    def _table(self, label: str) -> "pa.Table":
        import pyarrow as pa

        ids, rows, width = self._ids[label], self._properties[label], len(self._id_columns)
        columns = {name: _id_array(ids[at::width]) for at, name in enumerate(self._id_columns)}
        for name in dict.fromkeys(chain.from_iterable(rows)):
            columns[str(name)] = _array([row.get(name) for row in rows], name, label)
        return _with_label(pa.table(columns), label)


def as_arrow(frame: Any) -> "pa.Table":
    """A pandas index becomes a column if it has a name."""
    import pyarrow as pa

    kind = type(frame).__name__
    if isinstance(frame, (pa.Table, pa.RecordBatch)):
        return pa.table(frame.columns, schema=frame.schema)
    if not hasattr(frame, "reset_index"):
        raise Invalid(f"A {kind} cannot be imported. Give a path, DataFrame or Arrow table.")
    try:
        frame = frame.to_frame() if frame.ndim == 1 else frame
        named = [name for name in frame.index.names if name not in (None, *frame.columns)]
        return pa.Table.from_pandas(frame.reset_index(named), preserve_index=False)
    except (pa.ArrowException, OverflowError, TypeError, ValueError) as error:
        cause = "; ".join(map(str, error.args))
        raise Invalid(f"This {kind} cannot be sent as a table: {cause}") from error


def frame_files(kind: str, frames: Frames, ids: Mapping[str, str], labels: str) -> Files:
    """`ids` has the column behind each of Neptune's marks, and `labels` names that of labels."""

    def marked(frame: "pd.DataFrame") -> "pa.Table":
        table = as_arrow(frame)
        names = table.column_names
        for mark, name in ids.items():
            if name not in names:
                raise Invalid(f"The {kind} have no column {quoted(name)}. {choices(name, names)}")
            names[names.index(name)] = mark
        return table.rename_columns(names)

    if frames is None:
        return {}
    if isinstance(frames, Mapping):
        return {f"{kind} {name}": _with_label(marked(f), name) for name, f in frames.items()}
    try:
        return {kind: marked(frames)}
    except Invalid:
        if not hasattr(frames, "groupby") or labels not in frames.columns:
            raise
    # A column may have text in one label and numbers in another.
    parts = frames.groupby(frames[labels].astype(str))
    return {f"{kind} {name}": marked(part) for name, part in parts}


@contextmanager
def on_disk(files: Files) -> Iterator[list[Path]]:
    import pyarrow as pa

    if not files:
        raise Invalid("There is no vertex or edge to load.")
    with tempfile.TemporaryDirectory(prefix="graphmill-") as folder:
        paths = []
        for at, (title, table) in enumerate(files.items()):
            name = re.sub(r"[^\w-]", "_", title, flags=re.ASCII)[:120]
            paths.append(Path(folder, str(at), f"{name}.arrow"))
            paths[-1].parent.mkdir()
            with pa.ipc.new_file(str(paths[-1]), table.schema) as writer:
                writer.write_table(table)
        yield paths


def _with_label(table: "pa.Table", label: str) -> "pa.Table":
    import pyarrow as pa

    if not isinstance(label, str):
        raise Invalid(f"A label is text, unlike {quoted(label)}.")
    labels = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), len(table)), [label])
    return table.append_column("~label", labels)


def _id_array(ids: list[Any]) -> "pa.Array":
    import pyarrow as pa

    if set(map(type, ids)) == {int} and -(2**63) <= min(ids) and max(ids) < 2**63:
        return pa.array(ids, pa.int64())
    return pa.array(list(map(str, ids)), pa.large_string())


def _array(values: list[Any], name: str, label: str) -> "pa.Array":
    """Arrow would take True among numbers for 1, and cut a time among dates down to its day."""
    import pyarrow as pa

    subject = f"Property {quoted(name)}" + (f" of '{label}'" if label else "")
    types = set(map(type, values)) - {type(None)}
    kinds = {_kind(each) for each in types}
    if len(kinds) > 1:
        raise Invalid(f"{subject} mixes {' and '.join(sorted(kinds))}. Give it one type.")
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError) as error:
        raise Invalid(f"{subject} cannot be stored: {error}") from None


def _kind(type: type) -> str:
    if type is not bool and issubclass(type, Real):
        return "number"
    return next(
        (b.__name__ for b in (str, datetime) if issubclass(type, b)), type.__name__.rstrip("_")
    )
