"""The server's replies as plain data, with the keys that `--json` promises."""
