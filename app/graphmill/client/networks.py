"""Graphs to and from NetworkX."""

from collections.abc import Iterable
from itertools import compress
from typing import TYPE_CHECKING, Any

from graphmill.captions import are_captions
from graphmill.client.contents import Contents, Fetched
from graphmill.client.frames import Elements, Files
from graphmill.client.records import Json
from graphmill.errors import Invalid, quoted

if TYPE_CHECKING:
    import networkx as nx
    import pyarrow as pa


def network_files(network: "nx.Graph", vertex_label: str | None, edge_label: str | None) -> Files:
    """The named attributes hold the labels. A row with none gets the import's default."""
    if vertex_label is None:
        vertex_label = _unless_captions(network.nodes(data="label"), "vertex_label")
    if edge_label is None:
        edge_label = _unless_captions(network.edges(data="label"), "edge_label")
    vertices, edges = Elements("~id"), Elements("~from", "~to")
    for node, attributes in network.nodes(data=True):
        if not str(node).strip():
            raise Invalid(f"The node {quoted(node)} is blank, so it cannot be an id. Rename it.")
        attributes = attributes.copy()
        label = attributes.pop(vertex_label, None)
        vertices.add("" if label is None else label, (node,), attributes)
    # An edge may spell its end 1.0 where the node is 1, which to NetworkX are the same.
    nodes = dict(zip(network, network))
    for src, dst, attributes in network.edges(data=True):
        attributes = attributes.copy()
        label = attributes.pop(edge_label, None)
        edges.add("" if label is None else label, (src, nodes[dst]), attributes)
    return vertices.files() | edges.files()


def _unless_captions(elements: Iterable[tuple[Any, ...]], option: str) -> str:
    """In graphs from GML or Gephi, `label` is a caption, and would make a table of each node."""
    labels = [str(element[-1]) for element in elements if element[-1]]
    if are_captions(labels):
        raise Invalid(
            "The values of 'label' are mostly distinct, and as labels each would get a table. Give "
            f"{option}='' to load them as a property, or {option}='label' to have them as labels."
        )
    return "label"


def as_network(contents: Contents, bare_keys: bool, create_using: Any) -> "nx.Graph":
    """In a directed graph, an undirected edge becomes one each way."""
    import networkx as nx

    directed = any(table.info["directed"] for table in contents.edges) or not contents.edges
    network = nx.empty_graph(0, create_using, nx.MultiDiGraph if directed else nx.MultiGraph)
    nodes = {table.info["name"]: _nodes(table, bare_keys) for table in contents.vertices}
    for table in contents.vertices:
        label, before = table.info["name"], len(network)
        network.add_nodes_from(zip(nodes[label], _attributes(table)))
        if len(network) < before + len(table.rows):
            raise Invalid(f"'{label}' shares keys with another label. Leave out bare_keys.")
    for table in contents.edges:
        src, dst = (nodes[label][table.ends[end]] for end, label in table.end_labels.items())
        rows = list(zip(src, dst, _attributes(table)))
        if network.is_directed() and not table.info["directed"]:
            rows += [(far, near, attributes) for near, far, attributes in rows if near != far]
        _add_edges(network, rows)
    return network


def _add_edges(network: "nx.Graph", rows: list[tuple[Any, Any, Json]]) -> None:
    """In NetworkX 2.8, a multigraph's `add_edges_from` builds three views for each edge."""
    if network.is_multigraph():
        for src, dst, attributes in rows:
            network.get_edge_data(src, dst, network.add_edge(src, dst)).update(attributes)
    else:
        network.add_edges_from(rows)


def _nodes(vertices: Fetched, bare_keys: bool) -> Any:
    """A NumPy array of Python's own integers or strings."""
    import pyarrow.compute as pc

    ids = vertices.rows["id"]
    if bare_keys:
        ids = pc.binary_replace_slice(ids, 0, len(vertices.info["name"]) + 1, "")
        ids = ids.cast("int64") if vertices.info["key_type"] == "int64" else ids
    return ids.to_numpy().astype(object)


def _attributes(table: Fetched) -> list[Json]:
    """Nulls are left out."""
    rows: list[Json] = [{"label": table.info["label"]} for _ in range(len(table.rows))]
    for name, column in table.properties.items():
        having = compress(rows, column.is_valid().to_numpy().tolist())
        for row, value in zip(having, _values(column.drop_null())):
            row[name] = value
    return rows


def _values(column: "pa.ChunkedArray") -> list[Any]:
    """pyarrow 8's `to_pylist` is many times slower than NumPy's, which has no time zones."""
    import pyarrow as pa

    zoned = pa.types.is_timestamp(column.type)
    values: list[Any] = column.to_pylist() if zoned else column.to_numpy().tolist()
    return values
