"""Whole lists that the server gives a page at a time, and that several commands need."""

from hanamikoji.v1.ladder_pb2 import GetLadderRequest, LadderEntry, ListSeasonsRequest
from hanamikoji.v1.tournaments_pb2 import ListPairingsRequest
from hanamikoji_cli.documents.ladder import seasons_document
from hanamikoji_cli.documents.tournaments import pairing_document
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.remote.calls import Remote, listed


def ladder_entries(remote: Remote, request: GetLadderRequest) -> list[LadderEntry]:
    entries = listed(remote.ladder.GetLadder, request, "entries")
    # The ladder may move between two pages, and then a line comes twice.
    return list({(entry.name, entry.version): entry for entry in entries}.values())


def seasons_of(remote: Remote) -> list[Document]:
    seasons = listed(remote.ladder.ListSeasons, ListSeasonsRequest(), "seasons")
    return seasons_document(list(seasons))


def pairings_of(remote: Remote, tournament: str) -> list[Document]:
    request = ListPairingsRequest(tournament=tournament)
    return list(map(pairing_document, listed(remote.tournaments.ListPairings, request, "pairings")))
