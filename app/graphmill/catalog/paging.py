"""Lists of catalog records, a page at a time."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from pydantic import Field
from pydantic.generics import GenericModel
from sqlmodel import Session

from graphmill.inputs import Input

_Item = TypeVar("_Item")


class Paging(Input):
    limit: int = Field(100, ge=1, le=1000, description="The most items in one page.")
    cursor: str | None = Field(
        None, regex=r"^[0-9]{1,18}$", description="The `next_cursor` of the page before."
    )


class Page(GenericModel, Generic[_Item]):
    data: list[_Item]
    next_cursor: str | None = None


def read_page(
    session: Session,
    query: Any,
    column: Any,
    paging: Paging,
    describe: Callable[[Any], _Item],
    newest_first: bool = False,
) -> Page[_Item]:
    """One page of a query's records, in the order of a unique integer column."""
    if paging.cursor is not None:
        last = int(paging.cursor)
        query = query.where(column < last if newest_first else column > last)
    query = query.order_by(column.desc() if newest_first else column).limit(paging.limit + 1)
    records = session.exec(query).all()
    more = len(records) > paging.limit
    del records[paging.limit :]
    cursor = str(getattr(records[-1], column.key)) if more else None
    return Page.construct(data=[describe(record) for record in records], next_cursor=cursor)
