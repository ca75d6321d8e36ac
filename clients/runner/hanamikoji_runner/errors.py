"""What can go wrong in the runner. A bot's own failure is the SDK's `Fault`."""

from hanamikoji_client.errors import ArenaError


class InputError(ArenaError):
    """What was given cannot be run, such as a BOT that names no file."""


class RunnerError(ArenaError):
    """The runner or the machine has failed. No bot loses a game for it."""
