"""An edge label that joins several pairs of vertex labels has a table for each pair."""

from collections.abc import Mapping

from graphmill.tables.layout import Layout


def partition_name(label: str, source: str, target: str) -> str:
    return f"{label}_{source}_{target}"


def label_of(name: str, layout: Layout) -> str:
    """A table's name or, for a partition of an edge label, that label."""
    if layout.kind != "edge":
        return name
    return name.removesuffix(partition_name("", *(end.label for end in layout.ends))) or name


def edge_tables_of(label: str, layouts: Mapping[str, Layout]) -> list[str]:
    """The edge table of that name, or else the label's partitions. Failing both, the name."""
    if label in layouts and layouts[label].shape == "edges":
        return [label]
    longer = (name for name in layouts if name.startswith(f"{label}_"))
    return sorted(name for name in longer if label_of(name, layouts[name]) == label) or [label]
