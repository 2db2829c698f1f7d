"""Alembic's entry point. The service supplies the connection; `alembic -x url=URL` does by hand."""

from alembic import context
from sqlalchemy import create_engine

from graphmill.catalog.sources import SourceRecord

connection = context.config.attributes.get("connection")
if connection is None:
    connection = create_engine(context.get_x_argument(as_dictionary=True)["url"]).connect()

context.configure(
    connection=connection,
    target_metadata=SourceRecord.metadata,
    compare_type=True,
    render_as_batch=True,
)
with context.begin_transaction():
    context.run_migrations()
