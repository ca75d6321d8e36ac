import pytest

from tests.cli.organiser import Organiser


@pytest.fixture
def organiser(server):
    return Organiser(server)
