"""What the SDK and the command line say of a server that they cannot talk to."""

import json

import grpc
import pytest
import trustme
from cryptography.hazmat.primitives.asymmetric import ed25519

from hanamikoji.embedded import ThrowawayServer
from hanamikoji.v1.play_pb2 import Hello
from hanamikoji_client import ArenaError
from hanamikoji_client.connection import addresses
from hanamikoji_client.stream.link import Link, Timing
from hanamikoji_client.stream.transport import GrpcStream
from tests.certificates import AUTHORITY, bare_server, issue
from tests.cli.organiser import dead_address, refusal, run, started

FAULTS = {
    "has expired": issue(end=-1),
    "is not valid yet": issue(start=1),
    "is not trusted;": issue(authority=trustme.CA()),
    "is for another name": issue(host="127.0.0.2"),
    "could not complete the TLS handshake": issue(key=ed25519.Ed25519PrivateKey.generate()),
    "does not serve TLS": None,
}


@pytest.fixture
def trusted(tmp_path, monkeypatch):
    AUTHORITY.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("HANAMIKOJI_TLS_CA", str(tmp_path / "ca.pem"))


def both_errors(server):
    """The command line's and the SDK's."""

    def dial(address, requests):
        return GrpcStream(address, requests, token="any", tls_ca=None)

    with pytest.raises(ArenaError) as error:
        Link(addresses(server), dial, Hello(), Timing(first_connection=0)).run(print)
    return refusal(run("ladder", "--server", server), 1), str(error.value)


@pytest.mark.usefixtures("trusted")
@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_of_tls_is_told_from_the_others_though_another_node_is_down(fault):
    credentials = FAULTS[fault] and grpc.ssl_server_credentials([FAULTS[fault]])
    with bare_server(credentials) as address, dead_address() as dead:
        for error in both_errors(f"{address},{dead}"):
            assert [each for each in FAULTS if each in error] == [fault]


@pytest.mark.usefixtures("trusted")
@pytest.mark.parametrize(("days_left", "warnings"), [(2, 1), (10, 0)])
def test_a_command_warns_once_in_a_certificates_last_days(tmp_path, days_left, warnings):
    with (
        ThrowawayServer(tls=issue(end=days_left).write(tmp_path)) as server,
        started("register", "bob", "--json", "--server", server.address) as command,
    ):
        out, err = command.communicate()
    assert json.loads(out)["name"] == "bob"
    assert err.count(b"certificate expires on") == warnings
