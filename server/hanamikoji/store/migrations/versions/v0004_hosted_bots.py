"""Workers, submissions and their logs, and the forfeits that only a hosted bot can have."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    # A node that was frozen during the upgrade can then not write.
    op.execute("UPDATE lease SET epoch = epoch + 1 WHERE epoch > 0")
    op.add_column("tournaments", _count("started_at"))
    for forfeit in ("crash", "hang", "memory_limit"):
        op.add_column("tallies", _count(forfeit))
    op.create_table(
        "workers",
        _required("id", sa.Integer()),
        *(_required(name, sa.Text()) for name in ("name", "name_key", "token_hash")),
        _required("created_at", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id", name="pk_workers"),
        sa.UniqueConstraint("name_key", name="uq_workers_name_key"),
        sa.UniqueConstraint("token_hash", name="uq_workers_token_hash"),
    )
    _add_submissions()
    _add_game_logs()


def _add_submissions() -> None:
    texts = "last_fault", "summary", "setup", "output"
    op.create_table(
        "submissions",
        *(_required(name, sa.Integer()) for name in ("id", "bot_id")),
        *(_required(name, sa.Text()) for name in ("sha256", "state")),
        *map(_count, ("size", "stored_size", "created_at", "uploaded_at", "faults_in_a_row")),
        sa.Column("version_id", sa.Integer()),
        *(_required(name, sa.Text(), server_default="") for name in texts),
        sa.PrimaryKeyConstraint("id", name="pk_submissions"),
        _foreign_key("submissions", "bot_id", "bots"),
        _foreign_key("submissions", "version_id", "versions"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_submissions_bot_id_id", "submissions", ["bot_id", "id"])
    op.create_table(
        "submission_parts",
        _required("submission_id", sa.Integer()),
        _required("start", sa.BigInteger(), autoincrement=False),
        _required("data", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("submission_id", "start", name="pk_submission_parts"),
        _foreign_key("submission_parts", "submission_id", "submissions"),
    )


def _add_game_logs() -> None:
    op.create_table(
        "game_logs",
        _required("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        *(_required(name, sa.Integer()) for name in ("bot_id", "version_id")),
        _required("game_id", sa.Text()),
        _required("ended_at", sa.BigInteger()),
        *(_required(name, sa.Text()) for name in ("fault", "output")),
        sa.PrimaryKeyConstraint("id", name="pk_game_logs"),
        _foreign_key("game_logs", "bot_id", "bots"),
        _foreign_key("game_logs", "version_id", "versions"),
    )
    op.create_index("ix_game_logs_bot_id_id", "game_logs", ["bot_id", "id"])


def _required(name: str, kind: sa.types.TypeEngine[Any], **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _count(name: str) -> sa.Column[Any]:
    return _required(name, sa.BigInteger(), server_default="0")


def _foreign_key(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=f"fk_{table}_{column}")
