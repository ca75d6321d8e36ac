import os
import signal
import sys

import numpy as np
import pytest

from hanamikoji_cli import main
from hanamikoji_client import learning
from hanamikoji_client.batch import GameBatch
from hanamikoji_client.learning import layers, self_play
from hanamikoji_client.learning.network import Network
from tests.client.learning.duels import NO_MIXING, score_against
from tests.client.stream.scripted import offline_decision
from tests.processes import started
from tests.runner.programs import a_player, hanamikoji

# Training runs in a process of its own, because JAX's threads would outlive the test.


@pytest.mark.long
def test_a_little_training_writes_a_bot_that_beats_an_untrained_one(tmp_path):
    trained = hanamikoji("train", tmp_path / "net", "--rounds", "4000")
    assert "4,000 rounds" in trained.stdout
    rng = np.random.default_rng(0)
    learner, untrained = Network.load(tmp_path / "net" / "weights.npz"), Network.untrained(4, rng)
    assert score_against((learner, NO_MIXING), (untrained, 1), 1000, rng) > 0.65


@pytest.fixture(scope="module")
def interrupted(tmp_path_factory):
    """`train`, stopped by Ctrl-C while JAX compiles: its folder, exit code and output."""
    folder = tmp_path_factory.mktemp("net")
    compile_quickly = os.environ | {"JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    with started("train", folder, "--seed", 0, env=compile_quickly) as training:
        assert "Training on" in training.stderr.readline()
        training.send_signal(signal.SIGINT)
        out, err = training.communicate(timeout=150)
    return folder, training.returncode, out, err


def test_ctrl_c_while_jax_compiles_ends_cleanly_and_leaves_a_bot_that_plays(interrupted):
    folder, code, out, err = interrupted
    assert (code, err) == (130, "")
    assert "256 of 100,000 rounds" in out
    with a_player(folder) as player:
        decision = offline_decision(move_time_left=0.1, bank_left=60)
        assert player.choose(decision).action in decision.legal_actions


def test_the_first_step_improves_the_policy_and_the_critic_on_the_moves_that_it_saw(interrupted):
    after = Network.load(interrupted[0] / "weights.npz")
    # The same seed gives the first weights and the first games again.
    rng = np.random.default_rng(0)
    before = Network.untrained(len(after.weights["policy.effects"]), rng)
    moves = self_play.play_round(before, GameBatch.new(256, rng, max_rounds=3), rng)

    logits = layers.preferences(after.weights, moves.encodings)
    odds = np.where(moves.masks, np.exp(logits), 0)
    chances = odds[np.arange(len(odds)), moves.actions] / odds.sum(axis=1)
    gains = (chances / moves.chances - 1) * (moves.outcomes - moves.values)
    assert gains.mean() > 2 * gains.std() / len(gains) ** 0.5

    values = layers.values(after.weights, moves.encodings, moves.hidden_cards)
    assert np.mean((values - moves.outcomes) ** 2) < np.mean((moves.values - moves.outcomes) ** 2)


def test_train_refuses_a_folder_with_files_and_names_a_missing_extra(tmp_path, capsys, monkeypatch):
    (tmp_path / "bot.py").write_text("mine")
    assert main(["train", str(tmp_path)]) == 1
    assert "already has files" in capsys.readouterr().err
    assert not hasattr(learning, "training")
    monkeypatch.setitem(sys.modules, "jax", None)
    assert main(["train", str(tmp_path / "new")]) == 1
    assert "training needs jax: install" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["bot.py"]


@pytest.mark.parametrize(("against_another", "moves"), [(False, 12), (True, 6)])
def test_the_learner_learns_from_its_own_moves_and_its_own_result(
    against_another, moves, monkeypatch
):
    monkeypatch.setattr(self_play, "GAE_LAMBDA", 1.0)
    rng = np.random.default_rng(0)
    network = Network.untrained(4, rng)
    opponent = self_play.Opponent(network, 1.0) if against_another else None
    games = GameBatch.new(1, rng, max_rounds=1)
    scored = []
    monkeypatch.setattr(games, "next_round", lambda rng: scored.append(games.results[0]))
    experience = self_play.play_round(network, games, rng, opponent)
    assert experience.masks[np.arange(moves), experience.actions].all()
    started = experience.encodings[:, -2] == 1
    assert started.sum() == 6
    assert scored[0] != 0
    assert experience.outcomes == pytest.approx(np.where(started, scored[0], -scored[0]))
