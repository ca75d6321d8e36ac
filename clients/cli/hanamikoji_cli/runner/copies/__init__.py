"""A copy of a bot is one process, which gets one decision at a time through a pipe."""
