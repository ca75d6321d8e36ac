"""The score of a match, in words."""

from hanamikoji.durations import format_duration
from hanamikoji.phrases import counted
from hanamikoji_runner.match_score import MatchScore, TimeUse


def score_in_brief(score: MatchScore) -> str:
    """Short enough to fit beside a progress bar."""
    elo, low, high = map(round, score.estimate)
    parts = [f"{elo:+} Elo"]
    parts.append(f"LLR {score.sprt.llr:+.1f}" if score.sprt else f"{low:+} to {high:+}")
    if forfeits := sum(each.total() for each in score.forfeits):
        parts.append(counted(forfeits, "forfeit"))
    return ", ".join(parts)


def score_in_words(score: MatchScore) -> list[str]:
    first, second = score.names
    elo, low, high = map(round, score.estimate)
    share = (score.wins[0] + score.draws / 2) / score.games
    lines = [
        f"{first} {score.wins[0]:,}, {second} {score.wins[1]:,}, "
        f"drawn {score.draws:,}, in {counted(score.games, 'game')}",
        f"{first} scores {share:.1%}: {elo:+} Elo (95% interval {low:+} to {high:+})",
    ]
    if score.pairs is not None:
        lost, behind, level, ahead, won = score.pairs
        lines.append(
            f"Of {counted(sum(score.pairs), 'deal')} played from both seats, {first} took "
            f"{won + ahead:,}, {second} took {lost + behind:,}, and {level:,} were level"
        )
    for name, forfeits in zip(score.names, score.forfeits, strict=True):
        if forfeits:
            causes = ", ".join(f"{cause} {count:,}" for cause, count in forfeits.items())
            lines.append(f"{name} forfeited {counted(forfeits.total(), 'game')}: {causes}")
    for name, use in zip(score.names, score.time_use, strict=True):
        if use.median_ms is not None and use.slowest_ms is not None:
            times = f"median {_time(use.median_ms)}, slowest {_time(use.slowest_ms)}"
            lines.append(f"{name} had {_clock(use)}: {times}{_bank(use)}")
    if score.sprt:
        lower, upper = score.sprt.bounds
        lines.append(
            f"SPRT: {score.sprt.verdict}, with a log-likelihood ratio of {score.sprt.llr:+.2f} "
            f"(it fails at {lower:+.2f} and passes at {upper:+.2f})"
        )
    return lines


def _clock(use: TimeUse) -> str:
    return f"{format_duration(use.control.move_time_ms)} a move"


def _time(milliseconds: int) -> str:
    return format_duration(milliseconds) if milliseconds else "<1ms"


def _bank(use: TimeUse) -> str:
    least, whole = use.least_bank_ms, use.control.bank_ms
    if least == whole:
        return ""
    return f". Its bank fell from {format_duration(whole)} to {format_duration(least)} at worst"
