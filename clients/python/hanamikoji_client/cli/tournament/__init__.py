"""`hanamikoji tournament ...`."""
