"""Running other people's code: in a sandbox, within limits, and with its output kept."""
