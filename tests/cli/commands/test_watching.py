import os
import signal
from contextlib import ExitStack

import pytest

from hanamikoji.embedded import ThrowawayServer
from tests.cli.organiser import PATIENT_CLOCK, Organiser
from tests.processes import free_port, read_until, started


def test_a_piped_watch_prints_plain_lines_and_ends_with_the_tournament(server):
    organiser = Organiser(server)
    organiser.do("tournament", "create", "cup", "--players", 2, "--games", 4, *PATIENT_CLOCK)
    with started("tournament", "watch", "cup", "--server", server.address) as watch:
        assert "open, 0 entrants" in read_until(watch.stdout, "cup")
        organiser.play("cup", ["ada", "bo"])
        rest = watch.stdout.read()
        assert watch.wait() == 0
    assert "finished, 2 entrants, 4 of 4 games" in rest
    assert "ada" in rest and "\x1b" not in rest


@pytest.mark.skipif(os.name != "posix", reason="Ctrl-C is sent as a POSIX signal")
def test_the_ladder_is_watched_until_ctrl_c(server):
    with started("ladder", "--watch", "--server", server.address) as watch:
        read_until(watch.stdout, "No rated games")
        Organiser(server).hold("cup", ["ada", "bo"], "--games", 2)
        assert "provisional" in read_until(watch.stdout, "ada v1")
        watch.send_signal(signal.SIGINT)
        assert (watch.stderr.read(), watch.wait()) == ("", 130)


def test_a_watch_survives_a_restart_of_the_server(tmp_path):
    settings = {"data": tmp_path, "listen": f"127.0.0.1:{free_port()}"}
    with ExitStack() as arena:
        organiser = Organiser(arena.enter_context(ThrowawayServer(**settings)))
        organiser.do("tournament", "create", "cup")
        with started("tournament", "watch", "cup", "--server", organiser.address) as watch:
            read_until(watch.stdout, "open")
            arena.close()
            read_until(watch.stderr, "Lost the server")
            arena.enter_context(ThrowawayServer(**settings))
            organiser.do("tournament", "cancel", "cup")
            read_until(watch.stdout, "cancelled")
            assert watch.wait() == 0
