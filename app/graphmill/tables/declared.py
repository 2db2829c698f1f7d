"""The layouts of all a graph's tables, which a query needs again after every write."""

from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session

from graphmill.catalog.models import TableRecord
from graphmill.tables.layout import Layout

_tables: Any = TableRecord.__table__.c  # type: ignore[attr-defined]
_TEXTS = (
    sa.select(_tables.name, _tables.layout.cast(sa.Text))
    .where(_tables.graph_id == sa.bindparam("graph"))
    .order_by(_tables.id)
)


def layouts_of(session: Session, graph_id: int) -> dict[str, Layout]:
    rows = session.connection().execute(_TEXTS, {"graph": graph_id})
    return {name: _parsed(text) for name, text in rows}


@lru_cache(4096)
def _parsed(text: str) -> Layout:
    return Layout.parse_raw(text)
