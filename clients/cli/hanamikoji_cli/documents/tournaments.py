"""Tournaments, their standings and their pairings."""

from collections.abc import Sequence

from hanamikoji.v1 import tournaments_pb2 as pb
from hanamikoji_cli.documents.values import Document, enum_name, utc_time


def tournament_document(tournament: pb.Tournament) -> Document:
    settings = tournament.settings
    return {
        "name": tournament.name,
        "format": enum_name(settings, "format"),
        "state": enum_name(tournament, "state"),
        "entrants": tournament.entrants,
        "round": tournament.round,
        "rounds": tournament.rounds,
        "games_played": tournament.games_played,
        "games_scheduled": tournament.games_scheduled,
        "settings": {
            "games": settings.games_per_pairing,
            "players": settings.players or None,
            "rounds": settings.swiss_rounds or None,
            "move_time_ms": settings.move_time_ms,
            "bank_ms": settings.bank_ms,
            "no_show_ms": settings.no_show_ms,
            "max_rounds": settings.max_rounds,
            "unrated": settings.unrated,
            "only": list(settings.allowed_bots),
            "start_at": utc_time(settings.start_time) if settings.HasField("start_time") else None,
            "challenger": settings.challenger or None,
            "freeze_versions": settings.freeze_versions,
            "submitted_only": settings.submitted_only,
            "from": settings.qualifier.tournament or None,
            "top": settings.qualifier.top or None,
            "repeat": _repeat_document(settings.repeat) if settings.HasField("repeat") else None,
        },
    }


def _repeat_document(repeat: pb.Repeat) -> Document:
    return {
        "weekdays": list(repeat.weekdays),
        "time": f"{repeat.hour:02}:{repeat.minute:02}",
        "time_zone": repeat.time_zone,
        "next_start_at": utc_time(repeat.next_start_time),
        "number": repeat.number,
    }


def starts_when_full(settings: Document) -> bool:
    """Later tournaments of a series open with the earlier entrants, so they wait for their date."""
    return bool(settings["players"]) and (
        not settings["repeat"] or settings["repeat"]["number"] == 1
    )


def standings_document(standings: Sequence[pb.Standing]) -> list[Document]:
    return [
        {
            "rank": standing.rank,
            "name": standing.name,
            "points": standing.points,
            "wins": standing.wins,
            "losses": standing.losses,
            "draws": standing.draws,
            "byes": standing.byes,
            "tiebreaks": {tiebreak.name: tiebreak.value for tiebreak in standing.tiebreaks},
            "seed": standing.seed,
            "withdrawn": standing.withdrawn,
            "connected": standing.connected,
            "hosted": standing.hosted,
            "games_left": standing.games_left,
            "versions": list(standing.versions),
        }
        for standing in standings
    ]


def with_standings(reply: pb.GetTournamentResponse | pb.WatchTournamentResponse) -> Document:
    standings = standings_document(reply.standings)
    return tournament_document(reply.tournament) | {
        "standings": standings,
        "has_worker": reply.has_worker,
        "share_played": round(reply.share_played, 4),
    }


def pairing_document(pairing: pb.Pairing) -> Document:
    return {
        "round": pairing.round,
        "playoff": pairing.playoff,
        "players": [pairing.first, pairing.second or None],
        "games": pairing.games,
        "wins": [pairing.first_wins, pairing.second_wins],
        "draws": pairing.draws,
        "double_losses": pairing.double_losses,
        "voided": pairing.voided,
    }


def is_over(tournament: Document) -> bool:
    return tournament["state"] in ("finished", "cancelled")


def with_games_left(tournament: Document) -> list[Document]:
    """Rows of the standings: absent bots first, then those with the most games left."""
    standings = tournament.get("standings", ())
    rows = [row for row in standings if row["games_left"] and not row["withdrawn"]]
    return sorted(rows, key=lambda row: (row["connected"], -row["games_left"], row["name"]))


def points(pairing: Document) -> dict[str, float]:
    """What each bot has scored. A bye has no score to show."""
    if None in pairing["players"]:
        return {}
    wins = zip(pairing["players"], pairing["wins"], strict=True)
    return {name: won + pairing["draws"] / 2 for name, won in wins}


def games_left(pairing: Document) -> int:
    played = sum(pairing["wins"]) + pairing["draws"] + pairing["double_losses"] + pairing["voided"]
    return 0 if None in pairing["players"] else int(pairing["games"] - played)


def winners(tournament: Document) -> list[str]:
    """The names in first place. Empty until the tournament is finished."""
    rows = tournament["standings"] if tournament["state"] == "finished" else ()
    return [row["name"] for row in rows if row["rank"] == 1]
