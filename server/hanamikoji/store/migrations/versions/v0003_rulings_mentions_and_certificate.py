"""Which ruling holds for which game, which bots the log names, and the arena's own certificate."""

import json
import re
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

from hanamikoji.names import name_key

revision = "0003"
down_revision = "0002"

_ABOUT_ONE_BOT = re.compile(r"replace token|(un)?ban|erase|(un)?retire.*|.* challenges")
_SEPARATORS = {
    "tournament enter": " in ",
    "tournament withdraw": " from ",
    "challenge": " v ",
    "rename": " to ",
}
_BOT_IN_AN_APPEAL = re.compile(r"(?:^bot|, bot|, opponent) ([^,]+)")

_Span = tuple[int, int]


def upgrade() -> None:
    _shut_out_older_nodes()
    op.create_table(
        "certificate",
        sa.Column("id", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("pem", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_certificate"),
    )
    _add_rulings()
    _add_mentions()
    _add_recent_history()
    _add_former_labels()
    _ask_to_purge_erased_text()


def _shut_out_older_nodes() -> None:
    """One that was frozen during the upgrade can then neither write nor take the lease."""
    op.execute("UPDATE lease SET epoch = epoch + 1 WHERE epoch > 0")
    op.execute("ALTER TABLE nodes RENAME COLUMN alive_until TO lease_until")


def _add_rulings() -> None:
    """Only the outcome is known: one ruling stands for all voids, and one for each bot's awards."""
    op.create_table(
        "rulings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("award", sa.Boolean(), nullable=False),
        sa.Column("game_ids", sa.Text()),
        *(sa.Column(name, sa.Integer()) for name in ("bot_id", "opponent_id", "tournament_id")),
        sa.Column("undone_by", sa.Text(), nullable=False, server_default=""),
        sa.PrimaryKeyConstraint("id", name="pk_rulings"),
    )
    op.add_column("games", sa.Column("rulings", sa.Text(), nullable=False, server_default=""))
    is_not_redone = "(tournament_id IS NULL OR pairing IS NOT NULL)"
    is_void = f"voided AND disqualified = 0 AND {is_not_redone}"
    op.execute(f"INSERT INTO rulings (award) SELECT false FROM games WHERE {is_void} LIMIT 1")
    op.execute(f"UPDATE games SET rulings = (SELECT '' || id FROM rulings) WHERE {is_void}")
    losers = " UNION ".join(
        f"SELECT true, bot_{seat} FROM games WHERE disqualified IN ({1 << seat}, 3)"
        for seat in (0, 1)
    )
    op.execute(f"INSERT INTO rulings (award, bot_id) {losers}")
    for seat in (0, 1):
        award = f"(SELECT '' || id FROM rulings WHERE bot_id = games.bot_{seat})"
        op.execute(
            f"UPDATE games SET rulings = trim(rulings || ' ' || {award}) "
            f"WHERE disqualified IN ({1 << seat}, 3)"
        )


def _add_mentions() -> None:
    """Goes back through the log, and through its renames, to know who had each name at the time."""
    column = sa.Column("mentions", sa.Text(), nullable=False, server_default="[]")
    op.add_column("audit_log", column)
    connection = op.get_bind()
    bots = connection.execute(sa.text("SELECT name_key, id FROM bots"))
    holders = {bot.name_key: bot.id for bot in bots}
    entries = sa.text("SELECT id, action, details FROM audit_log ORDER BY id DESC")
    rows: list[dict[str, Any]] = []
    for id, action, details in connection.execute(entries).all():
        subject = details.partition(": ")[0]
        for spans in _readings(action, subject):
            keys = [name_key(subject[start:end]) for start, end in spans]
            if action == "rename" and keys[1] in holders:
                holders[keys[0]] = holders.pop(keys[1])
                keys[1] = keys[0]
            if all(key in holders for key in keys):
                mentions = [(holders[key], *span) for key, span in zip(keys, spans, strict=True)]
                rows.append({"id": id, "mentions": json.dumps(mentions)})
                break
    if rows:
        save = sa.text("UPDATE audit_log SET mentions = :mentions WHERE id = :id")
        connection.execute(save, rows)


def _readings(action: str, subject: str) -> Iterator[list[_Span]]:
    """Where the bots' names may be. There are several ways if a name has a word such as "to"."""
    if _ABOUT_ONE_BOT.fullmatch(action):
        yield [(0, len(subject))]
    elif action in ("void", "void and award", "unvoid", "redo"):
        yield [found.span(1) for found in _BOT_IN_AN_APPEAL.finditer(subject)]
    elif separator := _SEPARATORS.get(action):
        cuts = [found.start() for found in re.finditer(f"(?={separator})", subject)]
        end = subject.rfind(" in ") if action == "challenge" else len(subject)
        # The longest first, of the name that can be looked up: for a rename, that is the new one.
        for cut in cuts if action == "rename" else reversed(cuts):
            second = [] if action.startswith("tournament") else [(cut + len(separator), end)]
            yield [(0, cut), *second]


def _add_recent_history() -> None:
    """When each bot was last seen, and indexes of its entries and its forfeits."""
    column = sa.Column("last_seen_at", sa.BigInteger(), nullable=False, server_default="0")
    op.add_column("bots", column)
    op.execute("UPDATE bots SET last_seen_at = last_played_at")
    op.create_index("ix_entrants_bot_id_tournament_id", "entrants", ["bot_id", "tournament_id"])
    for seat in (0, 1):
        op.execute(
            f"CREATE INDEX ix_games_forfeited_by_{seat} ON games (bot_{seat}, sequence) WHERE "
            f"termination NOT IN ('normal', 'round_limit') AND coalesce(winner, 2) <> {seat} "
            "AND NOT voided"
        )


def _add_former_labels() -> None:
    column = sa.Column("former_labels", sa.Text(), nullable=False, server_default="")
    op.add_column("versions", column)


def _ask_to_purge_erased_text() -> None:
    """Format 2 left it in the file's unused space. See `purging.py`."""
    connection = op.get_bind()
    has_erased = connection.scalar(sa.text("SELECT count(*) FROM bots WHERE erased"))
    if has_erased and connection.dialect.name == "sqlite":
        op.execute("PRAGMA user_version = 1")
