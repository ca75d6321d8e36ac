"""Running other people's programs within limits. Nothing here knows of games."""
