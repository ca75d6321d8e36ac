"""Dealing games, and storing their results."""
