"""The arena's title and announcement."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    # A node that was frozen during the upgrade can then not write.
    op.execute("UPDATE lease SET epoch = epoch + 1 WHERE epoch > 0")
    op.create_table(
        "arena_texts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_arena_texts"),
    )
