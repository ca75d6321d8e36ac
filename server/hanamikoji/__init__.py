"""The Hanamikoji server. Bots are written against `hanamikoji_client` or the schema."""
