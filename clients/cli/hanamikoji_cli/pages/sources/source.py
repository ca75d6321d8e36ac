"""All that the pages can ask for."""

from typing import Protocol

from hanamikoji_cli.documents.values import Document


class Source(Protocol):
    """Gives the documents that `--json` prints. An unknown name raises NotFound."""

    def seasons(self) -> list[Document]: ...

    def ladder(self, season: str) -> list[Document]: ...

    def bots(self) -> list[Document]: ...

    def bot(self, name: str) -> Document: ...

    def tournaments(self, most: int | None = None) -> list[Document]: ...

    def tournament(self, name: str) -> Document:
        """With its standings."""

    def pairings(self, tournament: str) -> list[Document]: ...

    def games(self, most: int, *, bot: str = "", tournament: str = "") -> list[Document]:
        """The latest, void ones too."""

    def game(self, game_id: str) -> Document:
        """Its record."""
