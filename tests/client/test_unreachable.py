"""What the SDK and the command line say of a server that they cannot talk to."""

import json
import socketserver
from contextlib import contextmanager
from threading import Thread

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
from hanamikoji_client.unreachable import unreachable
from tests.certificates import AUTHORITY, bare_server, issue
from tests.cli.organiser import dead_address, refusal, run
from tests.processes import started

pytestmark = pytest.mark.quick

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
    assert err.count("certificate expires on") == warnings


@pytest.fixture
def no_proxies(monkeypatch):
    for name in ("grpc_proxy", "https_proxy", "http_proxy", "no_grpc_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)


@contextmanager
def mock_proxy(answer):
    """Gives its address. It forwards nothing."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            while self.rfile.readline().strip():
                pass
            self.wfile.write(answer)

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        thread = Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
            thread.join()


@pytest.mark.usefixtures("no_proxies")
@pytest.mark.parametrize("server", ["arena.invalid:1", "tls://arena.invalid:1"])
@pytest.mark.parametrize(
    ("variable", "answer", "cause"),
    [
        ("http_proxy", b"HTTP/1.1 403 Forbidden\r\n\r\n", "HTTP status 403"),
        ("https_proxy", b"", "no answer"),
        ("grpc_proxy", None, "cannot be reached"),
    ],
)
def test_a_proxy_in_the_way_is_named_without_its_password(
    monkeypatch, server, variable, answer, cause
):
    with dead_address() if answer is None else mock_proxy(answer) as proxy:
        monkeypatch.setenv(variable, f"http://ada:secret@{proxy}/")
        for error in both_errors(server):
            assert f"the proxy {proxy}, set in {variable}," in error and cause in error
            assert "add arena.invalid to no_proxy" in error
            assert "secret" not in error and "start one" not in error


@pytest.mark.usefixtures("no_proxies")
@pytest.mark.parametrize(
    ("server", "environment", "words"),
    [
        ("127.0.0.1:1", {}, "start one"),
        ("a.invalid:1", {"no_proxy": "b.invalid, .INVALID"}, "start one"),
        ("192.0.2.1:1", {"no_proxy": "192.0.2.0/24"}, "start one"),
        ("a.invalid:1", {"grpc_proxy": ""}, "start one"),
        ("a.invalid:1", {"https_proxy": "socks5://p.invalid:1"}, "start one"),
        ("a.invalid:1", {"no_grpc_proxy": "b", "no_proxy": "a.invalid"}, "to no_grpc_proxy"),
        ("a.invalid:1", {"http_proxy": "http://a:s/e@c@p.invalid:2"}, "the proxy p.invalid:2,"),
    ],
)
def test_a_proxy_is_blamed_only_where_grpc_uses_it(monkeypatch, server, environment, words):
    for name, value in {"http_proxy": "http://p.invalid:1", **environment}.items():
        monkeypatch.setenv(name, value)
    assert words in unreachable(addresses(server), ["no answer"])
