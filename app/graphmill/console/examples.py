"""Queries to start from, written with a graph's own labels and ids."""

import json
import re
from dataclasses import dataclass
from urllib.parse import quote

from graphmill.console.inventory import Inventory
from graphmill.query.output import Row
from graphmill.query.pages import Criteria, Reading
from graphmill.tables.layout import Column, Layout
from graphmill.tables.store import Store

_TABLES_OF_A_KIND = 4
_SYNTAX_IN_KEYS = re.compile(r'[%;:|"\\\x00-\x1f]')


@dataclass(frozen=True)
class Example:
    title: str
    table: str
    query: str


def leading_column(layout: Layout) -> Column | None:
    """The number that a result is ranked by, unless the reader chooses another."""
    numbers = [c for c in layout.columns if c.type in ("int64", "double") and not c.indexed]
    numbers = numbers or [c for c in layout.columns if c.type in ("int64", "double")]
    return numbers[0] if numbers and layout.is_result else None


def first_row(store: Store, graph: str, table: str) -> Row:
    return Reading.open(store, graph, table, None, None).page(Criteria(), 1).data[0]


def examples_for(store: Store, inventory: Inventory) -> list[Example]:
    examples = []
    for kind in ("result", "edge", "vertex"):
        filled = [t.name for t in inventory.of_kind(kind) if t.row_count and t.id_fields]
        for name in filled[:_TABLES_OF_A_KIND]:
            layout = store.snapshot(inventory.name, name).layout
            steps = _steps(name, layout, first_row(store, inventory.name, name))
            examples += [
                Example(title, name, f"g({_text(inventory.name)}).{query}")
                for title, query in steps.items()
            ]
    return examples


def _steps(name: str, layout: Layout, row: Row) -> dict[str, str]:
    label = _text(name)
    if layout.shape == "edges":
        start = f"V({_key(row['src'])})"
        return {
            "A vertex's edges": f"{start}.outE({label}).limit(20)",
            "How many neighbours it has": f"{start}.both({label}).dedup().count()",
        }
    steps = {"One vertex": f"V({_key(row['id'])}).hasLabel({label})"}
    every = f"V().hasLabel({label})"
    for group in layout.group_columns[:1]:
        match = json.dumps(
            {"match": {group: row[group]}}, ensure_ascii=False, separators=(",", ":")
        )
        steps["The members of a group"] = f"{every}.indexQuery({_text(match)}).limit(100)"
    if column := leading_column(layout):
        title, way = ("nearest", "incr") if column.unreachable else ("highest", "decr")
        ranked = f"{every}.order().by({_text(column.name)},Order.{way})"
        steps[f"The ten {title} by {column.name}"] = f"{ranked}.limit(10)"
    return steps


def _text(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _key(id: str) -> str:
    return _text(_SYNTAX_IN_KEYS.sub(lambda mark: quote(mark[0]), id))
