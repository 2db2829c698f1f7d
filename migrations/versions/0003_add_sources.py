"""Keep the sources of tables, and the files that each table has loaded."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

BIG_INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "sources",
        sa.Column("id", BIG_INTEGER, nullable=False),
        sa.Column("graph_id", BIG_INTEGER, nullable=False),
        sa.Column("table", sa.Text(), nullable=False),
        sa.Column("definition", sa.JSON(), nullable=False),
        sa.Column("confined", sa.Boolean(), nullable=False),
        sa.Column("next_fire_at", sa.DateTime(), nullable=True),
        sa.Column("fingerprint", sa.Text(), nullable=True),
        sa.Column("first_day", sa.Date(), nullable=True),
        sa.Column("last_day", sa.Date(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["graph_id"], ["graphs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("graph_id", "table"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_sources_next_fire_at", "sources", ["next_fire_at"])
    op.create_table(
        "loaded_files",
        sa.Column("id", BIG_INTEGER, nullable=False),
        sa.Column("table_id", BIG_INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("size", BIG_INTEGER, nullable=False),
        sa.Column("checksum", BIG_INTEGER, nullable=False),
        sa.Column("version", BIG_INTEGER, nullable=False),
        sa.Column("loaded_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["table_id"], ["tables.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_loaded_files_table_id", "loaded_files", ["table_id"])
