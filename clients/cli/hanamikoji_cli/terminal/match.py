"""The score of a match, in words."""

from hanamikoji.phrases import counted
from hanamikoji_runner.match import MatchScore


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
    if score.sprt:
        lower, upper = score.sprt.bounds
        lines.append(
            f"SPRT: {score.sprt.verdict}, with a log-likelihood ratio of {score.sprt.llr:+.2f} "
            f"(it fails at {lower:+.2f} and passes at {upper:+.2f})"
        )
    return lines
