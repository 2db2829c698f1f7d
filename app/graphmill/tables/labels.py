"""An edge label that joins several pairs of vertex labels has a table for each pair."""

from collections.abc import Mapping

from graphmill.tables.layout import Layout


def partition_name(label: str, source: str, target: str) -> str:
    return f"{label}_{source}_{target}"


def edge_tables_of(label: str, layouts: Mapping[str, Layout]) -> list[str]:
    """The edge table of that name, or else the label's partitions. Failing both, the name."""
    if label in layouts and layouts[label].shape == "edges":
        return [label]
    partitions = [
        name
        for name, layout in layouts.items()
        if layout.kind == "edge" and name == partition_name(label, *(e.label for e in layout.ends))
    ]
    return sorted(partitions) or [label]
