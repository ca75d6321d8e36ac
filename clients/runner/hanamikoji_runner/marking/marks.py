"""Adding up batches into standings and feedback, as documents."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

from msgspec import to_builtins

from hanamikoji.phrases import counted
from hanamikoji.ratings.rating import Rating
from hanamikoji.ratings.tallies import Tallies
from hanamikoji.tournaments.formats import FORMATS
from hanamikoji.tournaments.pairing import Pairing
from hanamikoji.tournaments.standings import Standing, standings_of
from hanamikoji_runner.marking.batch_results import BatchResult, BotReport
from hanamikoji_runner.marking.copies import same_files
from hanamikoji_runner.marking.entries import Entry
from hanamikoji_runner.marking.schedule import seeded
from hanamikoji_runner.marking.settings import RunSettings

Document = dict[str, Any]


class Marks:
    """Entries are identified by their index in `entries`."""

    def __init__(self, entries: Sequence[Entry], run: RunSettings) -> None:
        self.pairings: list[Pairing] = []
        self.entries = entries
        self._run = run
        # Against baselines, everyone plays the same number of games, so the tie-break is useless.
        has_baselines = any(entry.is_baseline for entry in entries)
        self._tiebreaks = () if has_baselines else FORMATS[run.format.format].tiebreaks
        self._reports = [BotReport() for _ in entries]
        self._tallies = Tallies()
        self._same_files = same_files(entries)
        self._scores = [defaultdict[int, Counter[str]](Counter) for _ in entries]
        """For each entry, its wins, losses and draws against each opponent."""

    def add(self, position: int, result: BatchResult) -> None:
        """Counts a batch of the pairing at that position."""
        pairing = self.pairings[position]
        first, second = pairing.first, pairing.second
        assert second is not None
        ours, theirs = (result.reports[self.entries[bot].name] for bot in (first, second))
        self.pairings[position] = pairing._replace(
            first_wins=pairing.first_wins + ours.wins,
            second_wins=pairing.second_wins + theirs.wins,
            draws=pairing.draws + result.draws,
            double_losses=pairing.double_losses + result.double_losses,
        )
        sides = (first, ours), (second, theirs)
        for (bot, own), (opponent, other) in sides, sides[::-1]:
            self._reports[bot].add(own)
            losses = other.wins + result.double_losses
            self._scores[bot][opponent].update(wins=own.wins, losses=losses, draws=result.draws)
        # As on a server, a game that was never dealt is not rated.
        won = ours.wins - (theirs.no_shows - result.double_losses)
        lost = theirs.wins - (ours.no_shows - result.double_losses)
        if won or lost or result.draws:
            self._tallies.add(first, second, won, lost, result.draws)

    def document(self) -> Document:
        from hanamikoji.ratings.fit import fit  # Slow to import.

        ratings = fit(self._tallies)
        rows = [(s.bot, self._row(s, ratings.get(s.bot))) for s in self._standings()]
        baselines = [row for bot, row in sorted(rows) if self.entries[bot].is_baseline]
        standings = [row for bot, row in rows if not self.entries[bot].is_baseline]
        ranks: dict[int, int] = {}
        for place, row in enumerate(standings, start=1):  # As if the baselines were not there.
            row["rank"] = ranks.setdefault(row["rank"], place)
        return {
            "seed": self._run.seed,
            "games": sum(each.games for each in self.pairings if each.second is not None),
            "standings": standings,
            "baselines": [row | {"rank": None} for row in baselines],
        }

    def feedback(self, document: Document) -> Iterator[Document]:
        """Each entrant's row, with the details for its feedback file."""
        places = {entry.name: bot for bot, entry in enumerate(self.entries)}
        for row in document["standings"]:
            bot = places[row["name"]]
            entry = self.entries[bot]
            opponents = [
                {"name": self.entries[opponent].public_name, **score}
                for opponent, score in self._scores[bot].items()
            ]
            report = to_builtins(self._reports[bot])
            for fault in report["first_faults"]:
                fault["opponent"] = self.entries[places[fault["opponent"]]].public_name
            yield {
                **row,
                "found": str(entry.found or ""),
                "has_new_deals": bool(entry.salt),
                "opponents": sorted(opponents, key=itemgetter("name")),
                "failure": entry.failure,
                "failure_details": entry.failure_details,
                "failure_output": entry.failure_output,
                "report": report,
            }

    def seeds(self) -> dict[str, int]:
        """The seed of each entry that could play, by name."""
        entries = self.entries
        return {entries[each.bot].name: each.seed for each in seeded(entries, self._run)}

    def _standings(self) -> list[Standing]:
        """Those that could not play share the last rank."""
        run, entries = self._run, self.entries
        standings = standings_of(run.format, seeded(entries, run), self.pairings)
        standings.sort(key=lambda standing: (standing.rank, standing.bot))
        failed = [bot for bot, entry in enumerate(entries) if not entry.program]
        zeros = (0.0,) * len(self._tiebreaks)
        return standings + [Standing(len(entries), bot, 0.0, 0, 0, 0, 0, zeros) for bot in failed]

    def _row(self, standing: Standing, rating: Rating | None) -> Document:
        entry, report = self.entries[standing.bot], self._reports[standing.bot]
        return {
            "rank": standing.rank,
            "name": entry.name,
            "points": standing.points,
            "wins": standing.wins,
            "losses": standing.losses,
            "draws": standing.draws,
            "byes": standing.byes,
            "tiebreaks": dict(zip(self._tiebreaks, standing.tiebreaks, strict=False)),
            **{key: rating and round(getattr(rating, key), 1) for key in ("rating", "low", "high")},
            "faults": report.faults,
            "status": entry.failure or _status_of(entry, report),
            "against": self._against_baselines(standing.bot),
            "id": entry.id or None,
            "source": entry.source,
            "alias": entry.public_name if entry.student else None,
            "late": entry.student.is_late if entry.student else None,
            "same_files": self._same_files.get(entry, []),
            "mark": self._mark(standing) if entry.student else None,
        }

    def _mark(self, standing: Standing) -> float | None:
        """The full mark times the share of the possible points that it won. A bye is a win."""
        if self._run.full_mark is None:
            return None
        games = standing.wins + standing.losses + standing.draws
        most = games + standing.byes * self._run.format.games
        return round(self._run.full_mark * standing.points / most, 2) if most else 0.0

    def _against_baselines(self, bot: int) -> Mapping[str, float]:
        scores = self._scores[bot]
        return {
            entry.name: _points(scores.get(baseline, Counter()))
            for baseline, entry in enumerate(self.entries)
            if entry.is_baseline and not self.entries[bot].is_baseline
        }


def _points(score: Counter[str]) -> float:
    return score["wins"] + score["draws"] / 2


def _status_of(entry: Entry, report: BotReport) -> str:
    if not report.faults:
        return "ok"
    unplayed = f" and {counted(report.no_shows, 'no-show')}" if report.no_shows else ""
    first = report.first_faults[0]
    hint = entry.hint(first.cause, first.output)
    return f"{counted(report.faults, 'fault')}{unplayed}: {first.cause}{hint}"
