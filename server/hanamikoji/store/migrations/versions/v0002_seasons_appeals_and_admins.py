"""Seasons, appeals, challenges, named admins, and what a bot's page shows."""

import time
from typing import Any

import sqlalchemy as sa
from alembic import op

from hanamikoji.v1.records_pb2 import Game

revision = "0002"
down_revision = "0001"

_TALLY_COUNTS = "wins losses draws timeout illegal_action resigned abandoned moves time_used_ms"


def upgrade() -> None:
    _shut_out_older_nodes()
    _add_columns()
    _add_admins()
    _add_seasons()
    _add_season_to_tallies()
    _add_past_ratings()
    _add_walkovers()
    _add_entrant_versions()
    _find_when_bots_last_played()


def _shut_out_older_nodes() -> None:
    """One that was frozen during the upgrade can then neither write nor take the lease."""
    op.execute("UPDATE lease SET epoch = epoch + 1 WHERE epoch > 0")
    op.execute("ALTER TABLE nodes RENAME COLUMN expires_at TO alive_until")


def _add_columns() -> None:
    """Each has a default or may be null, so that neither database has to copy a table."""
    op.add_column("bots", _count("last_played_at"))
    for flag in ("retired", "accepts_challenges", "erased"):
        op.add_column("bots", _required(flag, sa.Boolean(), server_default=sa.false()))
    op.add_column("bots", _required("former_names", sa.Text(), server_default=""))
    op.execute("UPDATE bots SET accepts_challenges = (label = 'house bot')")
    op.add_column("tournaments", sa.Column("challenged_by", sa.Integer(), nullable=True))
    op.create_index(
        "ix_tournaments_challenged_by_created_at", "tournaments", ["challenged_by", "created_at"]
    )
    op.add_column("games", _required("disqualified", sa.Integer(), server_default="0"))
    op.add_column("games", _required("season_id", sa.Integer(), server_default="1"))
    op.add_column("audit_log", _required("actor", sa.Text(), server_default="(admin token)"))


def _add_admins() -> None:
    op.create_table(
        "admins",
        _required("id", sa.Integer()),
        _required("name", sa.Text()),
        _required("name_key", sa.Text()),
        _required("token_hash", sa.Text()),
        _required("created_at", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id", name="pk_admins"),
        sa.UniqueConstraint("name_key", name="uq_admins_name_key"),
        sa.UniqueConstraint("token_hash", name="uq_admins_token_hash"),
    )


def _add_seasons() -> None:
    op.create_table(
        "seasons",
        _required("id", sa.Integer()),
        _required("name", sa.Text()),
        _required("name_key", sa.Text()),
        _required("started_at", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id", name="pk_seasons"),
        sa.UniqueConstraint("name_key", name="uq_seasons_name_key"),
    )
    op.execute(
        "INSERT INTO seasons (name, name_key, started_at) "
        f"SELECT 'first', 'first', coalesce(min(created_at), {time.time_ns() // 10**6}) FROM bots"
    )
    op.create_table(
        "final_versions",
        _reference("final_versions", "season_id", "seasons"),
        _reference("final_versions", "version_id", "versions"),
        sa.PrimaryKeyConstraint("season_id", "version_id", name="pk_final_versions"),
    )


def _add_season_to_tallies() -> None:
    """It joins the primary key, which SQLite cannot alter."""
    op.execute("CREATE TABLE old_tallies AS SELECT * FROM tallies")
    op.drop_table("tallies")
    key = ["version_id", "opponent_version_id", "rated"]
    op.create_table(
        "tallies",
        _reference("tallies", "version_id", "versions"),
        _reference("tallies", "opponent_version_id", "versions"),
        _required("rated", sa.Boolean()),
        _reference("tallies", "season_id", "seasons"),
        *map(_count, _TALLY_COUNTS.split()),
        sa.PrimaryKeyConstraint(*key, "season_id", name="pk_tallies"),
    )
    columns = ", ".join([*key, *_TALLY_COUNTS.split()])
    op.execute(f"INSERT INTO tallies ({columns}, season_id) SELECT {columns}, 1 FROM old_tallies")
    op.drop_table("old_tallies")


def _add_past_ratings() -> None:
    op.create_table(
        "past_ratings",
        _reference("past_ratings", "version_id", "versions"),
        _reference("past_ratings", "season_id", "seasons"),
        _required("day", sa.Integer()),
        _required("time", sa.BigInteger()),
        *(_required(name, sa.Double()) for name in ("rating", "low", "high")),
        *(_required(name, sa.BigInteger()) for name in ("wins", "losses", "draws")),
        _required("provisional", sa.Boolean()),
        _required("group", sa.Integer()),
        sa.PrimaryKeyConstraint("version_id", "season_id", "day", name="pk_past_ratings"),
    )


def _add_walkovers() -> None:
    op.create_table(
        "walkovers",
        _reference("walkovers", "bot_id", "bots"),
        _reference("walkovers", "opponent_id", "bots"),
        _count("wins"),
        _count("losses"),
        sa.PrimaryKeyConstraint("bot_id", "opponent_id", name="pk_walkovers"),
    )
    sides = " UNION ALL ".join(
        f"SELECT bot_{seat} AS bot, bot_{1 - seat} AS opponent, "
        f"CASE WHEN winner = {seat} THEN 1 ELSE 0 END AS won "
        "FROM games WHERE termination = 'no_show' AND NOT voided"
        for seat in (0, 1)
    )
    op.execute(
        "INSERT INTO walkovers (bot_id, opponent_id, wins, losses) "
        f"SELECT bot, opponent, sum(won), sum(1 - won) FROM ({sides}) AS sides "
        "GROUP BY bot, opponent"
    )


def _add_entrant_versions() -> None:
    op.create_table(
        "entrant_versions",
        _required("id", sa.Integer()),
        _reference("entrant_versions", "tournament_id", "tournaments"),
        _reference("entrant_versions", "version_id", "versions"),
        sa.PrimaryKeyConstraint("id", name="pk_entrant_versions"),
        sa.UniqueConstraint(
            "tournament_id", "version_id", name="uq_entrant_versions_tournament_id_version_id"
        ),
    )
    sides = " UNION ALL ".join(
        f"SELECT tournament_id, version_{seat} AS version_id, sequence FROM games "
        f"WHERE tournament_id IS NOT NULL AND version_{seat} IS NOT NULL"
        for seat in (0, 1)
    )
    op.execute(
        "INSERT INTO entrant_versions (tournament_id, version_id) "
        f"SELECT tournament_id, version_id FROM ({sides}) AS sides "
        "GROUP BY tournament_id, version_id ORDER BY min(sequence), version_id"
    )


def _find_when_bots_last_played() -> None:
    connection = op.get_bind()
    latest = [
        sa.text(
            f"SELECT record FROM games WHERE bot_{seat} = :bot AND termination != 'no_show' "
            "ORDER BY sequence DESC LIMIT 1"
        )
        for seat in (0, 1)
    ]
    save = sa.text("UPDATE bots SET last_played_at = :time WHERE id = :bot")
    for bot in connection.scalars(sa.text("SELECT id FROM bots")).all():
        records = [record for query in latest for record in connection.scalars(query, {"bot": bot})]
        times = [Game.FromString(record).end_time.ToMilliseconds() for record in records]
        connection.execute(save, {"bot": bot, "time": max(times, default=0)})


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _count(name: str) -> sa.Column[Any]:
    return _required(name, sa.BigInteger(), server_default="0")


def _reference(table: str, name: str, target: str) -> sa.Column[Any]:
    key = sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{name}")
    return sa.Column(name, sa.Integer(), key, nullable=False)
