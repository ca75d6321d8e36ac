import json

import pytest

from hanamikoji_cli import main


class Organiser:
    def __init__(self, server, monkeypatch, capsys):
        monkeypatch.setenv("HANAMIKOJI_SERVER", server.address)
        monkeypatch.setenv("HANAMIKOJI_ADMIN_TOKEN", server.admin_token)
        self.address = server.address
        self._capsys = capsys

    def __call__(self, command):
        self._capsys.readouterr()
        assert main([*command.split(), "--json"]) == 0
        return json.loads(self._capsys.readouterr().out)

    def token(self, name):
        return self(f"register {name}")["token"]

    def forfeits(self, name):
        return sum(self(f"bot show {name}")["forfeits"].values())


@pytest.fixture
def organiser(server, monkeypatch, capsys):
    return Organiser(server, monkeypatch, capsys)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
