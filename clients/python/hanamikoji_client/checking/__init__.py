"""`check`: a proxy between a bot and a real server, and the examiner who watches through it."""
