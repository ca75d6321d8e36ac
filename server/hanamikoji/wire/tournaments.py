"""A tournament's format, from its settings message."""

from hanamikoji.tournaments.formats import FORMATS
from hanamikoji.tournaments.pairing import FormatSettings
from hanamikoji.v1.tournaments_pb2 import TournamentFormat, TournamentSettings

FORMAT_NAMES = {
    TournamentFormat.Value(f"TOURNAMENT_FORMAT_{name.upper().replace('-', '_')}"): name
    for name in FORMATS
}


def format_settings(settings: TournamentSettings) -> FormatSettings:
    name = FORMAT_NAMES[settings.format]
    return FormatSettings(name, settings.games_per_pairing, settings.swiss_rounds)
