"""`hanamikoji admin ...`."""
