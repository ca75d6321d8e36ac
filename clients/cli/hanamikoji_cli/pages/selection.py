"""Which games a report includes."""

DEFAULT_LIMIT = 1000


def games_per_list(limit: int, games: int, lists: int) -> int:
    """Up to the limit, all. Past it, the list of each bot and tournament gets an equal share."""
    return limit if games <= limit else max(1, limit // lists)
