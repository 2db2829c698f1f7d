"""Graphs to and from NetworkX."""

from typing import TYPE_CHECKING, Any

from graphmill.client.frames import Elements, Files, Tables
from graphmill.client.records import Json, TableInfo
from graphmill.errors import Invalid, quoted

if TYPE_CHECKING:
    import networkx as nx
    import pyarrow as pa


def network_files(network: "nx.Graph", vertex_label: str, edge_label: str) -> Files:
    """The named attributes hold the labels. A row with none gets the import's default."""
    vertices, edges = Elements("~id"), Elements("~from", "~to")
    for node, attributes in network.nodes(data=True):
        if not str(node).strip(" \t"):
            raise Invalid(f"The node {quoted(node)} is blank, so it cannot be an id. Rename it.")
        attributes = attributes.copy()
        vertices.add(attributes.pop(vertex_label, None) or "", (node,), attributes)
    for src, dst, attributes in network.edges(data=True):
        attributes = attributes.copy()
        edges.add(attributes.pop(edge_label, None) or "", (src, dst), attributes)
    return vertices.files() | edges.files()


def as_network(vertices: Tables, edges: Tables, bare_keys: bool, create_using: Any) -> "nx.Graph":
    """In a directed graph, an undirected edge becomes one each way."""
    import networkx as nx
    import pyarrow.compute as pc

    directed = any(info["directed"] for info, _ in edges) or not edges
    network = nx.empty_graph(0, create_using, nx.MultiDiGraph if directed else nx.MultiGraph)
    numbered = {info["name"] for info, _ in vertices if info["key_type"] == "int64"}

    def nodes(ids: "pa.ChunkedArray", label: str | None) -> list[Any]:
        if bare_keys:
            ids = pc.binary_replace_slice(ids, 0, len(f"{label}#"), "")
        return _values(ids.cast("int64") if bare_keys and label in numbered else ids)

    for info, table in vertices:
        before = len(network)
        network.add_nodes_from(zip(nodes(table["id"], info["name"]), _attributes(info, table)))
        if len(network) < before + len(table):
            raise Invalid(f"'{info['name']}' shares keys with another label. Leave out bare_keys.")
    for info, table in edges:
        src, dst = nodes(table["src"], info["source"]), nodes(table["dst"], info["target"])
        rows = list(zip(src, dst, _attributes(info, table)))
        if network.is_directed() and not info["directed"]:
            rows += [(far, near, attributes) for near, far, attributes in rows if near != far]
        network.add_edges_from(rows)
    return network


def _attributes(info: TableInfo, table: "pa.Table") -> list[Json]:
    """Nulls are left out."""
    rows: list[Json] = [{"label": info["label"]} for _ in range(len(table))]
    for name in table.column_names[len(info["id_fields"]) :]:
        for row, value in zip(rows, _values(table[name])):
            if value is not None:
                row[name] = value
    return rows


def _values(column: "pa.ChunkedArray") -> list[Any]:
    """pyarrow 8's `to_pylist` is many times slower than NumPy's, which has no nulls or zones."""
    import pyarrow as pa

    slow = column.null_count or pa.types.is_timestamp(column.type)
    values: list[Any] = column.to_pylist() if slow else column.to_numpy().tolist()
    return values
