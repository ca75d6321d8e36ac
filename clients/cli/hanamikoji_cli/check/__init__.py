"""`check`: a proxy between a bot and a real server, and the checker who watches through it."""
