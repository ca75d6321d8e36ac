"""Registered bots."""

from hanamikoji.v1.bots_pb2 import Bot, GetBotResponse
from hanamikoji.wire.actions import TERMINATIONS_BY_NUMBER
from hanamikoji_cli.documents.ladder import rating_document
from hanamikoji_cli.documents.values import Document, utc_time

_FORFEITS_ON_A_SERVER = ("timeout", "illegal_action", "resigned", "abandoned", "no_show")


def bot_document(bot: Bot) -> Document:
    return {
        "name": bot.name,
        "version": bot.version or None,
        "banned": bot.banned,
        "create_time": utc_time(bot.create_time),
        "retired": bot.retired,
        "erased": bot.erased,
        "accepts_challenges": bot.accepts_challenges,
    }


def profile_document(profile: GetBotResponse) -> Document:
    return bot_document(profile.bot) | {
        "versions": [
            {
                "version": version.version,
                "create_time": utc_time(version.create_time),
                "rating": rating_document(version.rating) if version.HasField("rating") else None,
                "wins": version.wins,
                "losses": version.losses,
                "draws": version.draws,
                "forfeits": version.forfeits,
            }
            for version in profile.versions
        ],
        "opponents": [
            {"name": each.opponent, "wins": each.wins, "losses": each.losses, "draws": each.draws}
            for each in profile.opponents
        ],
        "forfeits": {cause: getattr(profile.forfeits, cause) for cause in _FORFEITS_ON_A_SERVER},
        "walkovers": {"wins": profile.walkover_wins, "losses": profile.walkover_losses},
        "history": [
            {"time": utc_time(past.time), "season": past.season, "version": past.version}
            | rating_document(past.rating)
            for past in profile.history
        ],
        "live_tournaments": list(profile.live_tournaments),
        "moves": profile.moves,
        "time_used_ms": profile.time_used_ms,
        "lag_allowance_ms": profile.lag_allowance_ms,
        "online": profile.online,
        "ladder_paused": profile.ladder_paused,
        "last_seen_time": utc_time(profile.last_seen_time)
        if profile.HasField("last_seen_time")
        else None,
        "recent_placings": [
            {"tournament": each.tournament, "rank": each.rank, "entrants": each.entrants}
            for each in profile.recent_placings
        ],
        "recent_forfeits": [
            {
                "id": each.game_id,
                "end_time": utc_time(each.end_time),
                "termination": TERMINATIONS_BY_NUMBER[each.termination].value,
                "opponent": each.opponent,
                "version": each.version or None,
                "tournament": each.tournament or None,
            }
            for each in profile.recent_forfeits
        ],
    }
