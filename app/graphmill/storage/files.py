"""Segments on disk: a folder of Arrow IPC files, memory-mapped when read.

`keys-N.arrow` holds one label's keys, in a file of its own so that a result can hard-link its
input's. `rows.arrow` holds the columns, indexes, tombstones and annex, and `edges.arrow` both
adjacency orders. Each file has one row whose cells are whole arrays, so arrays of any length share
a file and opening one costs the same whatever its size.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from graphmill.errors import Conflict
from graphmill.parallel import parallel_map
from graphmill.storage.adjacency import Adjacency
from graphmill.storage.keys import KeyIndex, LabelKeys
from graphmill.storage.segment import Edges, Segment, Tombstones

FORMAT_VERSION = 1
_SIDES = ("outgoing", "incoming")


def write_segment(folder: Path, segment: Segment) -> None:
    """Write a new segment folder, and return once all of it is safely on disk."""
    folder.mkdir()
    rows = {f"column/{name}": values for name, values in segment.columns.items()}
    rows |= {f"order/{name}": pa.array(order) for name, order in segment.orders.items()}
    rows |= {f"deleted/{name}": ids for name, ids in vars(segment.deleted).items()}
    rows |= {f"annex/{name}": values for name, values in segment.annex.items()}
    rows["labels"] = pa.array(list(segment.keys.parts), pa.large_string())
    rows["has_edges"] = pa.array([segment.edges is not None])
    if segment.plain_rows is not None:
        rows["plain_rows"] = pa.array([segment.plain_rows])
    files = {"rows.arrow": rows}
    if segment.edges is not None and not _link(segment.edges.file, folder / "edges.arrow"):
        files["edges.arrow"] = {
            f"{side}/{name}": pa.array(getattr(getattr(segment.edges, side), name))
            for side in _SIDES
            for name in ("offsets", "neighbors")
        }
    for number, part in enumerate(segment.keys.parts.values()):
        if not _link(part.file, folder / f"keys-{number}.arrow"):
            files[f"keys-{number}.arrow"] = {"keys": part.array}
    parallel_map(lambda name: _write_arrays(folder / name, files[name]), files)
    flush(folder)
    flush(folder.parent)


def open_segment(folder: Path) -> Segment:
    rows = _read_arrays(folder / "rows.arrow")
    parts = []
    for number, label in enumerate(rows["labels"].to_pylist()):
        file = folder / f"keys-{number}.arrow"
        parts.append(LabelKeys(label, _read_arrays(file)["keys"], file))
    edges = None
    if rows["has_edges"][0].as_py():
        lists = _read_arrays(folder / "edges.arrow")
        outgoing, incoming = (
            Adjacency(lists[f"{side}/offsets"].to_numpy(), lists[f"{side}/neighbors"].to_numpy())
            for side in _SIDES
        )
        edges = Edges(outgoing, incoming, folder / "edges.arrow")
    orders = {name: order.to_numpy() for name, order in _under("order/", rows).items()}
    deleted = Tombstones(**_under("deleted/", rows))
    columns, annex = _under("column/", rows), _under("annex/", rows)
    plain_rows = rows["plain_rows"][0].as_py() if "plain_rows" in rows else None
    return Segment(KeyIndex(parts), columns, edges, orders, deleted, annex, plain_rows)


def flush(path: Path) -> None:
    """Make a file's contents, or a folder's entries, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _link(source: Path | None, target: Path) -> bool:
    # Some file systems have no hard links; the caller then writes a copy.
    with suppress(OSError):
        if source is not None:
            os.link(source, target)
            return True
    return False


def _under(prefix: str, arrays: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
    return {
        name.removeprefix(prefix): values
        for name, values in arrays.items()
        if name.startswith(prefix)
    }


def _write_arrays(path: Path, arrays: Mapping[str, pa.Array]) -> None:
    cells = [
        pa.LargeListArray.from_arrays(pa.array([0, len(values)], pa.int64()), values)
        for values in arrays.values()
    ]
    batch = pa.record_batch(cells, list(arrays), metadata={"graphmill": str(FORMAT_VERSION)})
    with pa.OSFile(str(path), "wb") as file:
        with pa.ipc.new_file(file, batch.schema, options=_WRITE_OPTIONS) as writer:
            writer.write_batch(batch)
    flush(path)


def _read_arrays(path: Path) -> dict[str, pa.Array]:
    # The mapping outlives the descriptor, and the file's name too.
    with pa.memory_map(str(path)) as file:
        batch = pa.ipc.open_file(file, options=_READ_OPTIONS).get_batch(0)
    version = int(batch.schema.metadata[b"graphmill"])
    if version != FORMAT_VERSION:
        raise Conflict(
            f"Segment '{path.parent.name}' has format {version}, and this release reads format "
            f"{FORMAT_VERSION}. Upgrade Graphmill."
        )
    return {name: cell.values for name, cell in zip(batch.schema.names, batch.columns)}


_WRITE_OPTIONS = pa.ipc.IpcWriteOptions(allow_64bit=True, use_threads=False)
_READ_OPTIONS = pa.ipc.IpcReadOptions(use_threads=False)
