"""The wire protocol of Graph Compute's Go SDK, in which both reads and writes are query strings."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote_plus

from pydantic import ValidationError
from sqlmodel import col, select

from graphmill.access.keys import Principal
from graphmill.catalog.lookup import find_table
from graphmill.catalog.models import GraphRecord
from graphmill.errors import Conflict, Invalid, NotFound, quoted
from graphmill.graphs.tables import refuse_result
from graphmill.graphs.writes import Writes, apply_writes
from graphmill.inputs import explain_invalid
from graphmill.query.dialect.answers import Answer
from graphmill.query.limits import MAX_ROWS
from graphmill.tables.layout import Layout
from graphmill.tables.store import Store

_CONFIG = re.compile(r"config\{([^}]*)\}&&")
_UPDATE_FORM = "/update?table=GRAPH_LABEL&type=1&pkey=KEY[&skey=KEY]&field=value"
_CUT_OFF = f"The answer was cut off after {MAX_ROWS:,} items. Read the rest with range()."
_LONGEST_NAME = 100


def query_in(query_string: bytes) -> str:
    """The query of a read. It follows a second '?', and the parameters before that mean nothing."""
    _, mark, payload = query_string.rpartition(b"?")
    if not mark:
        raise Invalid("There is no query. Send /app?app=gremlin&src=S&ip=127.0.0.1?QUERY, encoded.")
    try:
        text = unquote_plus(payload.decode(), errors="strict")
    except UnicodeDecodeError:
        raise Invalid(f"The query {quoted(payload)} is not percent-encoded UTF-8.") from None
    config = _CONFIG.match(text)
    if config is None:
        return text
    for setting in config[1].split("&"):
        if setting.startswith("outfmt=") and setting != "outfmt=json":
            raise Invalid(f"{quoted(setting)} is not offered. Ask for outfmt=json.")
    return text[config.end() :]


def read_reply(answer: Answer) -> dict[str, Any]:
    """The SDK fails on an item that is no object, and drops the data if the outer list has text."""
    data = [item if type(item) is dict else {"value": item} for item in answer.data]
    result = {"data": data, "trace_info": {}, "error_info": [_CUT_OFF] if answer.truncated else []}
    return {"result": [result], "error_info": []}


def apply_update(store: Store, principal: Principal, query_string: bytes) -> None:
    update = _Update.parse(query_string)
    graph, label, layout = _table_named(store, principal, update.table)
    try:
        writes = Writes.parse_obj(update.as_writes(label, layout))
    except ValidationError as error:
        raise Invalid(explain_invalid(error.errors())) from None
    apply_writes(store, graph, writes)


@dataclass(frozen=True)
class _Update:
    table: str
    deletes: bool
    pkey: str
    skey: str | None
    fields: dict[str, str]

    @classmethod
    def parse(cls, query_string: bytes) -> "_Update":
        try:
            pairs = parse_qsl(query_string.decode(), keep_blank_values=True, errors="strict")
        except UnicodeDecodeError:
            raise Invalid(f"{quoted(query_string)} is not percent-encoded UTF-8.") from None
        own: dict[str, str] = {}
        fields: dict[str, str] = {}
        for name, value in pairs:
            # A property named `type` or `table` comes after the protocol's own parameter.
            into = own if name in ("table", "type", "pkey", "skey") and name not in own else fields
            if name in into:
                raise Invalid(f"The field {quoted(name)} is given more than once. Give one value.")
            into[name] = value
        for name in ("table", "type", "pkey"):
            if name not in own:
                raise Invalid(f"The update has no '{name}'. Send {_UPDATE_FORM}.")
        if own["type"] not in ("1", "2"):
            raise Invalid(f"The type is {quoted(own['type'])}. Give 1 to write or 2 to delete.")
        return cls(own["table"], own["type"] == "2", own["pkey"], own.get("skey"), fields)

    def as_writes(self, label: str, layout: Layout) -> dict[str, Any]:
        if layout.shape == "vertices":
            if self.skey is not None:
                raise Invalid(f"'{label}' holds vertices, which have no secondary key. Omit skey.")
            vertex: dict[str, Any] = {"label": label, "key": self.pkey}
            if self.deletes:
                return {"delete_vertices": [vertex]}
            return {"vertices": [{**vertex, "properties": self.fields}]}
        if self.skey is None:
            raise Invalid(f"'{label}' holds edges. Give the target's key as skey.")
        edge: dict[str, Any] = {"label": label, "src": self.pkey, "dst": self.skey}
        # The two keys name one edge, so a request that is sent again must not add a second.
        added = [] if self.deletes else [{**edge, "properties": self.fields}]
        return {"delete_edges": [edge], "edges": added}


def _table_named(store: Store, principal: Principal, name: str) -> tuple[str, str, Layout]:
    """`GRAPH_LABEL` can be cut at any underscore. Graphs that the key cannot reach do not count."""
    cuts = (cut.start() for cut in re.finditer("_", name[: _LONGEST_NAME + 1]))
    labels = {name[:cut]: name[cut + 1 :] for cut in cuts if principal.allows("writer", name[:cut])}
    with store.catalog.read() as session:
        graphs = session.exec(select(GraphRecord).where(col(GraphRecord.name).in_(list(labels))))
        tables = [(g.name, find_table(session, g.id, labels[g.name])) for g in graphs.all()]
    found = [(graph, table) for graph, table in tables if table is not None]
    if not found:
        raise NotFound(
            f"There is no table {quoted(name)} that this key can write. Name it as GRAPH_LABEL."
        )
    if len(found) > 1:
        options = " or ".join(f"'{table.name}' of graph '{graph}'" for graph, table in found)
        raise Conflict(f"'{name}' could be {options}. Use a key that reaches only one of them.")
    graph, table = found[0]
    refuse_result(table)
    return graph, table.name, Layout(**table.layout)
