"""What one node does for the whole arena: admit bots, deal games, store results."""
