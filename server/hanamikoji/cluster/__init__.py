"""Carries the arena's messages between nodes, over NATS. Only a cluster imports it."""
