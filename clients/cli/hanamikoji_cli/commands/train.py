"""`hanamikoji train`: a network of one's own, by self-play."""

import time
from pathlib import Path
from typing import Annotated

import numpy as np
from cyclopts import Parameter, validators

from hanamikoji_cli.commands.new_folders import quoted_path, require_empty
from hanamikoji_cli.errors import Failure
from hanamikoji_cli.terminal.output import note, progress, say
from hanamikoji_client.learning.network import Network

_WIDTH = 64
_SECONDS_BETWEEN_SAVES = 60
_BOT = '''"""A network from `hanamikoji train`. search=False is quicker, and weaker."""

from pathlib import Path

from hanamikoji_client.bots.expert import Expert

choose = Expert(Path(__file__).with_name("weights.npz"), search=True).choose
'''


def train(
    directory: Path,
    /,
    *,
    rounds: Annotated[int, Parameter(metavar="N", validator=validators.Number(gte=1))] = 100_000,
    seed: Annotated[int, Parameter(metavar="N", validator=validators.Number(gte=0))] = 0,
) -> None:
    """Train a network by self-play, and write a bot that plays with it.

    It needs the `training` extra. Stopped by Ctrl-C, it keeps what it has learnt so far.

    Parameters
    ----------
    directory
        Where to write the bot. It must be new or empty.
    rounds
        How many rounds to play. The default takes a few minutes.
    seed
        Fixes the first weights and the deals.
    """
    require_empty(directory)
    try:
        from hanamikoji_client.learning import training
    except ModuleNotFoundError as error:
        fix = "install hanamikoji with its extra, as in pip install '.[training]'"
        raise Failure(f"training needs {error.name}: {fix}") from None

    rng = np.random.default_rng(seed)
    network = Network.untrained(_WIDTH, rng)
    weights = directory / "weights.npz"
    directory.mkdir(parents=True, exist_ok=True)
    network.save(weights)
    (directory / "bot.py").write_text(_BOT, "utf-8")
    note(f"Training on {rounds:,} rounds of self-play.")
    played, saved = 0, time.monotonic()
    try:
        with progress("Rounds played", rounds) as update:
            for played, network in training.train(network, rounds, rng):  # noqa: B020
                update(played)
                if time.monotonic() - saved > _SECONDS_BETWEEN_SAVES:
                    network.save(weights)
                    saved = time.monotonic()
    finally:
        network.save(weights)
        say(f"Wrote a bot that has learnt from {played:,} rounds. Measure it:")
        say(f"  hanamikoji match {quoted_path(weights.parent.resolve())} greedy --move-time 100ms")
