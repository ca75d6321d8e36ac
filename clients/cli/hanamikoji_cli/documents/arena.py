"""The arena as a whole."""

from hanamikoji.v1.arena_pb2 import GetArenaResponse
from hanamikoji_cli.documents.values import Document


def arena_document(arena: GetArenaResponse) -> Document:
    return {
        "title": arena.title,
        "announcement": arena.announcement,
        "needs_invitation": arena.needs_invitation,
        "takes_submissions": arena.takes_submissions,
        "has_ladder_games": arena.has_ladder_games,
        "tournaments_to_enter": list(arena.tournaments_to_enter),
    }
