"""Who plays whom, and who is ahead: pure functions of the entrants and the stored pairings."""
