"""A graph's config as users write it, and the table layouts that it stands for."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from pydantic import Field, StrictBool, root_validator, validator

from graphmill.datatypes import RESERVED_COLUMNS, IdStrategy, KeyType, ValueType
from graphmill.errors import Invalid, choices, quoted
from graphmill.formats.options import MAX_COLUMNS
from graphmill.inputs import Input, Name
from graphmill.tables.layout import Column, End, Layout

MAX_TABLES = 1000
_MAX_PROPERTY_NAME = 1000
_USUAL_IDS: IdStrategy = "PARTITIONED_IDS"


class Property(Input):
    """In a config, a bare type such as `"double"` stands for `{"type": "double"}`."""

    type: ValueType
    default: Any = Field(None, description="The value in rows that do not give one.")
    indexed: StrictBool = Field(False, description="Keep an index for matching and ordering.")

    @classmethod
    def validate(cls, value: Any) -> "Property":
        return super().validate({"type": value} if isinstance(value, str) else value)

    @classmethod
    def __modify_schema__(cls, field_schema: dict[str, Any]) -> None:
        field_schema["anyOf"] = [{"type": "string"}, {"type": "object"}]

    @root_validator(skip_on_failure=True)
    def _default_fits(cls, fields: dict[str, Any]) -> dict[str, Any]:  # noqa: B902
        try:
            Column(name="", type=fields["type"]).scalar(fields["default"])
        except Invalid as error:
            raise ValueError(f"the default {error}") from None
        return fields


class _TableConfig(Input):
    label: Name = Field(..., description="Also the table's name.")
    properties: dict[str, Property] = {}
    id_strategy: IdStrategy = Field(_USUAL_IDS, description="How lookups name a row.")

    @validator("properties")
    def _usable_names(cls, properties: dict[str, Property]) -> dict[str, Property]:  # noqa: B902
        if len(properties) > MAX_COLUMNS:
            raise ValueError(f"a table has up to {MAX_COLUMNS:,} properties")
        for name in properties:
            if name in RESERVED_COLUMNS:
                raise ValueError(f"every row has its own '{name}'; call the property '{name}_'")
            if not 0 < len(name) <= _MAX_PROPERTY_NAME or "\0" in name:
                raise ValueError(f"{quoted(name)} cannot be a property's name")
        return properties

    def columns(self) -> tuple[Column, ...]:
        return tuple(Column(name=name, **spec.dict()) for name, spec in self.properties.items())


class VertexConfig(_TableConfig):
    key_type: KeyType = "string"


class EdgeConfig(_TableConfig):
    source: Name = Field(..., description="The label of the vertices that edges start at.")
    target: Name = Field(..., description="The label of the vertices that they end at.")
    directed: StrictBool = True
    unique: StrictBool = Field(False, description="A second edge of a pair replaces the first.")


class GraphConfig(Input):
    name: Name
    vertices: list[VertexConfig] = Field([], max_items=MAX_TABLES)
    edges: list[EdgeConfig] = Field([], max_items=MAX_TABLES)

    class Config:
        schema_extra = {
            "example": {
                "name": "user_relation_graph",
                "vertices": [
                    {"label": "user", "key_type": "int64", "properties": {"age": "int64"}}
                ],
                "edges": [
                    {
                        "label": "relation",
                        "source": "user",
                        "target": "user",
                        "properties": {"score": {"type": "double", "default": 1}},
                    }
                ],
            }
        }

    def layouts(self) -> dict[str, Layout]:
        labels = Counter(table.label for table in (*self.vertices, *self.edges))
        for label, count in labels.items():
            if count > 1:
                raise Invalid(f"Label '{label}' is declared twice. Each table needs its own.")
        ends = {v.label: End(label=v.label, key_type=v.key_type) for v in self.vertices}
        layouts: dict[str, Layout] = {
            v.label: Layout(
                shape="vertices",
                ends=(ends[v.label],),
                columns=v.columns(),
                id_strategy=v.id_strategy,
            )
            for v in self.vertices
        }
        for edge in self.edges:
            for label in {edge.source, edge.target} - ends.keys():
                raise Invalid(
                    f"Edge label '{edge.label}' ends at '{label}', which is not among the "
                    f"vertices. Declare it there. {choices(label, ends)}"
                )
            layouts[edge.label] = Layout(
                shape="edges",
                ends=(ends[edge.source], ends[edge.target]),
                columns=edge.columns(),
                directed=edge.directed,
                unique=edge.unique,
                id_strategy=edge.id_strategy,
            )
        return layouts


def config_of(name: str, layouts: Mapping[str, Layout]) -> dict[str, Any]:
    """The config that gives these layouts, with properties in the short form where it will do."""
    config: dict[str, Any] = {"name": name, "vertices": [], "edges": []}
    for label, layout in layouts.items():
        properties = {
            column.name: column.dict(include=set(Property.__fields__))
            if column.indexed or column.default is not None
            else column.type
            for column in layout.columns
        }
        table = {"label": label, **shape_of(layout), "properties": properties}
        if layout.id_strategy != _USUAL_IDS:
            table["id_strategy"] = layout.id_strategy
        config[layout.shape].append(table)
    return config


def shape_of(layout: Layout) -> dict[str, Any]:
    """What a config says about a vertex or edge table besides its label and properties."""
    if layout.shape == "vertices":
        return {"key_type": layout.ends[0].key_type}
    source, target = (end.label for end in layout.ends)
    return {"source": source, "target": target, **layout.dict(include={"directed", "unique"})}
