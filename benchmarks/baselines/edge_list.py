"""Reading a workload's files into numbered edges, and putting the vertices in id order."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benchmarks.workloads import Workload

ROUNDS = 20
DAMPING = 0.85


@dataclass(frozen=True)
class EdgeList:
    src: np.ndarray
    dst: np.ndarray
    weight: np.ndarray
    # Vertices are numbered label by label, in the order of these keys.
    keys: dict[str, pa.Array]
    source: int
    undirected_paths: bool

    @property
    def vertices(self) -> int:
        return sum(map(len, self.keys.values()))


def read(workload: Workload, appended: bool) -> EdgeList:
    key_type = pa.type_for_alias(workload.key_type)
    ends: list[tuple[str, pa.ChunkedArray]] = []
    weights = []
    for table in workload.tables:
        types = dict(zip(table.header, (key_type, key_type, pa.int32())))
        for extra in (False, True) if appended else (False,):
            options = csv.ConvertOptions(column_types=types)
            rows = csv.read_csv(workload.file(table, extra), convert_options=options)
            ends += [(table.source, rows[0]), (table.target, rows[1])]
            weights += [chunk.to_numpy() for chunk in rows[2].chunks]

    keys: dict[str, pa.Array] = {}
    codes: dict[int, np.ndarray] = {}
    for label in workload.labels:
        first = sum(map(len, keys.values()))
        columns = {place: column for place, (owner, column) in enumerate(ends) if owner == label}
        chunks = [chunk for column in columns.values() for chunk in column.chunks]
        encoded = pa.chunked_array(chunks).dictionary_encode().chunks
        keys[label] = encoded[-1].dictionary
        numbers = np.concatenate([chunk.indices.to_numpy() for chunk in encoded])
        numbers += first
        cuts = np.cumsum([len(column) for column in columns.values()])
        codes.update(zip(columns, np.split(numbers, cuts)))
        if label == workload.source[0]:
            wanted = pa.array([workload.source[1]]).cast(key_type)[0]
            source = first + pc.index(keys[label], wanted).as_py()

    src, dst = (np.concatenate([codes[at] for at in range(side, len(ends), 2)]) for side in (0, 1))
    return EdgeList(src, dst, np.concatenate(weights), keys, source, workload.undirected_paths)


def id_order(edges: EdgeList) -> tuple[np.ndarray, np.ndarray]:
    """The vertex numbers from the lowest id up, and those ids: bare keys if there is one label."""
    numbers, ids = [], []
    for label, keys in edges.keys.items():
        if pa.types.is_integer(keys.type):
            order = np.argsort(keys.to_numpy())
        else:
            order = pc.sort_indices(keys).to_numpy().view(np.int64)
        ordered = keys.take(order)
        if len(edges.keys) > 1:
            ordered = pc.binary_join_element_wise(label, ordered.cast(pa.string()), "#")
        numbers.append(order + sum(map(len, numbers)))
        ids.append(ordered.to_numpy(zero_copy_only=False))
    return np.concatenate(numbers), np.concatenate(ids)
