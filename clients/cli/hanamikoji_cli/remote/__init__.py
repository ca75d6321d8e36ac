"""Calls to a server, and the tokens that they need."""
