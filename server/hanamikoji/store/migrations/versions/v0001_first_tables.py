"""The first tables."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "audit_log",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("time", sa.BigInteger(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("details", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_audit_log"),
    )
    op.create_table(
        "bots",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("name_key", sa.Text(), nullable=False),
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("request_hash", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("banned", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("no_shows", sa.BigInteger(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_bots"),
        sa.UniqueConstraint("name_key", name="uq_bots_name_key"),
        sa.UniqueConstraint("token_hash", name="uq_bots_token_hash"),
    )
    op.create_table(
        "lease",
        sa.Column("arena", sa.Text(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("epoch", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("writes", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("expires_at", sa.BigInteger(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("arena", name="pk_lease"),
    )
    op.create_table(
        "nodes",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_nodes"),
    )
    op.create_table(
        "tournaments",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("name_key", sa.Text(), nullable=False),
        sa.Column("request_hash", sa.Text(), nullable=False),
        sa.Column("settings", sa.LargeBinary(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("entrants", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("round", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("games_scheduled", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("games_played", sa.BigInteger(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_tournaments"),
        sa.UniqueConstraint("name_key", name="uq_tournaments_name_key"),
    )
    op.create_index("ix_tournaments_state", "tournaments", ["state"], unique=False)
    op.create_table(
        "entrants",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("tournament_id", sa.Integer(), nullable=False),
        sa.Column("bot_id", sa.Integer(), nullable=False),
        sa.Column("seed", sa.Integer(), nullable=False),
        sa.Column("withdrawn", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["bot_id"], ["bots.id"], name="fk_entrants_bot_id"),
        sa.ForeignKeyConstraint(
            ["tournament_id"], ["tournaments.id"], name="fk_entrants_tournament_id"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_entrants"),
        sa.UniqueConstraint("tournament_id", "bot_id", name="uq_entrants_tournament_id_bot_id"),
    )
    op.create_table(
        "invitations",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("code_hash", sa.Text(), nullable=False),
        sa.Column("request_hash", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("bot_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["bot_id"], ["bots.id"], name="fk_invitations_bot_id"),
        sa.PrimaryKeyConstraint("id", name="pk_invitations"),
        sa.UniqueConstraint("code_hash", name="uq_invitations_code_hash"),
    )
    op.create_index("ix_invitations_request_hash", "invitations", ["request_hash"], unique=False)
    op.create_table(
        "pairings",
        sa.Column("tournament_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("first", sa.Integer(), nullable=False),
        sa.Column("second", sa.Integer(), nullable=True),
        sa.Column("games", sa.Integer(), nullable=False),
        sa.Column("playoff", sa.Integer(), nullable=False),
        sa.Column("first_wins", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("second_wins", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("draws", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("double_losses", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("voided", sa.BigInteger(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(["first"], ["bots.id"], name="fk_pairings_first"),
        sa.ForeignKeyConstraint(["second"], ["bots.id"], name="fk_pairings_second"),
        sa.ForeignKeyConstraint(
            ["tournament_id"], ["tournaments.id"], name="fk_pairings_tournament_id"
        ),
        sa.PrimaryKeyConstraint("tournament_id", "position", name="pk_pairings"),
    )
    op.create_table(
        "versions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("bot_id", sa.Integer(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["bot_id"], ["bots.id"], name="fk_versions_bot_id"),
        sa.PrimaryKeyConstraint("id", name="pk_versions"),
        sa.UniqueConstraint("bot_id", "label", name="uq_versions_bot_id_label"),
    )
    op.create_table(
        "games",
        sa.Column("sequence", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tournament_id", sa.Integer(), nullable=True),
        sa.Column("pairing", sa.Integer(), nullable=True),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("bot_0", sa.Integer(), nullable=False),
        sa.Column("bot_1", sa.Integer(), nullable=False),
        sa.Column("version_0", sa.Integer(), nullable=True),
        sa.Column("version_1", sa.Integer(), nullable=True),
        sa.Column("winner", sa.Integer(), nullable=True),
        sa.Column("termination", sa.Text(), nullable=False),
        sa.Column("rated", sa.Boolean(), nullable=False),
        sa.Column("moves_0", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("moves_1", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("time_used_ms_0", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("time_used_ms_1", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("record", sa.LargeBinary(), nullable=False),
        sa.Column("voided", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["bot_0"], ["bots.id"], name="fk_games_bot_0"),
        sa.ForeignKeyConstraint(["bot_1"], ["bots.id"], name="fk_games_bot_1"),
        sa.ForeignKeyConstraint(
            ["tournament_id", "pairing"],
            ["pairings.tournament_id", "pairings.position"],
            name="fk_games_tournament_id_pairing",
        ),
        sa.ForeignKeyConstraint(["version_0"], ["versions.id"], name="fk_games_version_0"),
        sa.ForeignKeyConstraint(["version_1"], ["versions.id"], name="fk_games_version_1"),
        sa.PrimaryKeyConstraint("sequence", name="pk_games"),
        sa.UniqueConstraint("id", name="uq_games_id"),
        sa.UniqueConstraint(
            "tournament_id", "pairing", "number", name="uq_games_tournament_id_pairing_number"
        ),
    )
    op.create_index("ix_games_bot_0_sequence", "games", ["bot_0", "sequence"], unique=False)
    op.create_index("ix_games_bot_1_sequence", "games", ["bot_1", "sequence"], unique=False)
    op.create_index(
        "ix_games_tournament_id_sequence", "games", ["tournament_id", "sequence"], unique=False
    )
    op.create_table(
        "tallies",
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("opponent_version_id", sa.Integer(), nullable=False),
        sa.Column("rated", sa.Boolean(), nullable=False),
        sa.Column("wins", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("losses", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("draws", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("timeout", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("illegal_action", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("resigned", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("abandoned", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("moves", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("time_used_ms", sa.BigInteger(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(
            ["opponent_version_id"], ["versions.id"], name="fk_tallies_opponent_version_id"
        ),
        sa.ForeignKeyConstraint(["version_id"], ["versions.id"], name="fk_tallies_version_id"),
        sa.PrimaryKeyConstraint("version_id", "opponent_version_id", "rated", name="pk_tallies"),
    )
    first_lease = sa.text("INSERT INTO lease (arena, holder) VALUES (:arena, '')")
    op.execute(first_lease.bindparams(arena=secrets.token_hex(8)))
