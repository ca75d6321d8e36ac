"""The ratings, and the games that bots play for them."""
