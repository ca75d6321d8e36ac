"""Refereeing copies of bots on this machine, with a process for each game in play."""
