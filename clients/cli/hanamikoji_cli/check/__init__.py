"""`check`: a proxy between a bot and a real server, and the checker that watches through it."""
