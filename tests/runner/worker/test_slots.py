"""Starting and stopping a worker."""

import os
import signal

import psutil

from tests.cli.organiser import Organiser
from tests.processes import started, wait_for
from tests.runner.programs import is_alive


def test_a_worker_says_what_it_lacks(bubblewrap, server, tmp_path):
    def complaint(**environment):
        with started("worker", "--server", server.address, env=os.environ | environment) as worker:
            out, err = worker.communicate()
        assert (worker.returncode, out) == (1, "")
        return err

    assert "admin add-worker" in complaint()
    assert "token is wrong" in complaint(HANAMIKOJI_WORKER_TOKEN="wrong")
    no_programs = {"PATH": str(tmp_path), "HANAMIKOJI_ADMIN_TOKEN": server.admin_token}
    assert "install bubblewrap" in complaint(**no_programs)
    assert Organiser(server).json("admin", "workers")["workers"] == []


def test_beside_its_server_a_worker_needs_no_token_and_ctrl_c_ends_all_of_it(bubblewrap, organiser):
    with started("worker") as worker:
        assert worker.stdout.readline().startswith("ready")
        assert len(organiser.json("admin", "workers")["workers"]) == 1
        family = psutil.Process(worker.pid).children(recursive=True)
        worker.send_signal(signal.SIGINT)
        assert worker.wait() == 130
    wait_for(lambda: not any(map(is_alive, family)))
