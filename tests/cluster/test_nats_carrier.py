"""Logging in to a real NATS server, and being thrown out."""

import asyncio
from urllib.parse import quote

import pytest

from hanamikoji.cluster.nats_carrier import connect
from hanamikoji.errors import StartupError
from hanamikoji.settings import Cluster
from tests.cluster.services import Nats

pytestmark = pytest.mark.usefixtures("cluster_programs")


class ConfiguredNats(Nats):
    def __init__(self, config):
        super().__init__()
        self.config = config
        self.address = f"127.0.0.1:{self.port}"

    def prepare(self):
        (self.folder / "nats.conf").write_text(self.config)

    def command(self):
        return [super().command()[0], "-a", "127.0.0.1", "-p", self.port, "-c", "nats.conf"]


def with_password(password):
    return f"authorization {{ user: arena, password: '{password}' }}"


def echo(urls, **settings):
    async def send_to_self():
        async with connect(urls, Cluster(**settings)) as carrier:
            received = asyncio.Queue()
            await carrier.listen("subject", received.put_nowait)
            await carrier.publish("subject", b"hello")
            return await received.get()

    return asyncio.run(send_to_self())


@pytest.mark.parametrize("written", [str, lambda text: quote(text, safe="")])
def test_a_password_may_have_the_characters_that_part_a_url(written):
    password = "a/b+c=@d:e#f?"
    with ConfiguredNats(with_password(password)) as nats:
        url = f"nats://arena:{written(password)}@{nats.address}"
        assert echo(f"{url}, {url}") == b"hello"


def test_a_token_may_stand_in_place_of_user_and_password():
    with ConfiguredNats("authorization { token: 'a/b' }") as nats:
        assert echo(f"nats://a%2Fb@{nats.address}") == b"hello"


@pytest.mark.parametrize("password", ["very secret", "secret,secret"])
def test_no_part_of_a_password_is_in_a_message(password):
    with pytest.raises(StartupError, match="cannot connect to NATS") as refusal:
        echo(f"nats://arena:{password}@127.0.0.1:no-port")
    assert not [word for word in ("very", "secret") if word in str(refusal.value)]
