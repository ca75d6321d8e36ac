"""Beyond loopback, the server makes a certificate, and clients pin it. We dial only loopback."""

import json
import os
import re
import socket
import socketserver
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from threading import Thread

import psutil
import pytest
import trustme

from hanamikoji.embedded import ThrowawayServer
from hanamikoji.store.backups import backup_of
from hanamikoji_client import ArenaError, pinning, play
from hanamikoji_client.bots import greedy
from hanamikoji_client.connection import Address
from tests.checkout import CHECKOUT
from tests.cli.organiser import PATIENT_CLOCK, refusal, run
from tests.cli.pages.reading import fetch, live_site
from tests.processes import ServerProcess, free_port, started, wait_for
from tests.server.cluster.services import ADMIN_TOKEN, Nats

BARE_BOT = CHECKOUT / "clients/python/examples/bare_grpc_bot.py"
TLS_HANDSHAKE = b"\x16\x03"


def on_every_interface(server):
    server.listen = server.address.replace("127.0.0.1", "0.0.0.0")
    return server


def pinned(server, address=None):
    return f"tls://{address or server.address}#{server.printed_address.partition('#')[2]}"


@pytest.fixture(autouse=True)
def nothing_is_pinned_yet(monkeypatch):
    monkeypatch.setattr(pinning, "_BY_FINGERPRINT", {})


@pytest.fixture
def arena(server_process, tmp_path, monkeypatch):
    """A `serve` process, not yet started. The test's commands are those of the user who runs it."""
    monkeypatch.setenv("HANAMIKOJI_HOME", str(tmp_path / "home"))
    return on_every_interface(server_process)


@pytest.fixture
def serving(tmp_path):
    """Starts a server in this process. Each has the same port, and by default the same data."""
    port = free_port()

    @contextmanager
    def start(data=tmp_path / "data", **settings):
        with ThrowawayServer(listen=f"0.0.0.0:{port}", data=data, **settings) as server:
            server.address = f"127.0.0.1:{port}"
            server.printed_address = server._started.result().public_addresses[0]
            yield server

    return start


@contextmanager
def wiretap(address, *, as_proxy=False):
    """Another port that leads to the address, and all that each of its clients has sent."""
    heard = []

    def copy(source, target, kept):
        with suppress(OSError):
            while chunk := source.recv(1 << 16):
                kept += chunk
                target.sendall(chunk)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    class Forward(socketserver.BaseRequestHandler):
        def handle(self):
            heard.append(sent := bytearray())
            while as_proxy and not sent.endswith(b"\r\n\r\n"):
                sent += self.request.recv(1)
            self.request.sendall(b"HTTP/1.0 200 OK\r\n\r\n" * as_proxy)
            with suppress(OSError), socket.create_connection(address.split(":")) as upstream:
                Thread(target=copy, args=(upstream, self.request, bytearray())).start()
                copy(self.request, upstream, sent)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forward) as tap:
        tap.daemon_threads = True
        Thread(target=tap.serve_forever, args=[0.05]).start()
        try:
            yield f"127.0.0.1:{tap.server_address[1]}", heard
        finally:
            tap.shutdown()


def test_it_prints_an_address_of_this_machine_with_its_certificates_fingerprint(arena):
    printed = re.fullmatch(r"tls://(.*):(\d+)#(.*)", arena.start().printed_address)
    own = {each.address for listed in psutil.net_if_addrs().values() for each in listed}
    served = ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate(("127.0.0.1", printed[2])))
    assert printed[1] in own and printed[3] == sha256(served).hexdigest()
    # Its organiser need not type it.
    assert run("admin", "log", "--server", arena.address).code == 0


def test_a_python_and_a_grpc_bot_reconnect_after_a_restart_and_send_nothing_in_the_clear(
    arena, tmp_path
):
    def organiser(*arguments):
        outcome = run(*arguments, "--server", arena.address)
        assert outcome.code == 0, outcome
        return outcome.out

    def entrants():
        return json.loads(organiser("tournament", "show", "cup", "--json"))["standings"]

    arena.start()
    organiser("tournament", "create", "cup", "--games", 4, *PATIENT_CLOCK)
    with wiretap(arena.address) as (tap, heard), ExitStack() as stack:
        flags = "--tournament", "cup", "--server", pinned(arena, tap)
        home = {"HANAMIKOJI_HOME": str(tmp_path / "student")}
        bots = [
            stack.enter_context(started("play", bot, *flags, env=os.environ | home))
            for bot in ("greedy", f"bare=grpc:{sys.executable} {BARE_BOT}")
        ]
        wait_for(lambda: len(entrants()) == 2)
        # They play one game before the restart, and the cup after it.
        organiser("tournament", "create", "warm-up", "--players", 2, "--games", 1, *PATIENT_CLOCK)
        for name in ("greedy", "bare"):
            organiser("tournament", "enter", "warm-up", "--name", name)
        wait_for(lambda: organiser("game", "export"))
        arena.kill()
        arena.start()
        organiser("tournament", "start", "cup")
        ended = [(bot.communicate(timeout=120)[1], bot.returncode) for bot in bots]
    assert [code for _, code in ended] == [0, 0], ended
    assert not any("Traceback" in said for said, _ in ended)
    games = map(json.loads, organiser("game", "export").splitlines())
    assert [game["termination"] for game in games] == ["normal"] * 5
    assert {bytes(sent[:2]) for sent in heard if sent} == {TLS_HANDSHAKE}


def test_the_organisers_live_pages_find_a_server_that_starts_after_them(arena):
    with live_site(arena.address) as url:
        assert fetch(url)[0] == 503
        arena.start()
        wait_for(lambda: fetch(url)[0] == 200, seconds=20)


def test_a_token_follows_the_fingerprint_to_another_address(serving):
    with serving() as server, wiretap(server.address) as (tap, _):
        assert run("register", "ada", "--server", pinned(server)).code == 0
        assert "saved here" in refusal(run("register", "ada", "--server", pinned(server, tap)), 1)


def test_a_token_that_was_saved_with_plaintext_still_works_with_tls(serving, capsys):
    with serving(plaintext=True, log_level="warning") as server:
        assert "#" not in server.printed_address and "0.0.0.0" not in server.printed_address
        assert "serving without TLS" in capsys.readouterr().err
        assert run("register", "ada", "--server", server.address).code == 0
    with serving() as server:
        assert "saved here" in refusal(run("register", "ada", "--server", pinned(server)), 1)


def test_a_wrong_fingerprint_or_none_is_refused_and_no_token_is_sent(serving, monkeypatch):
    def refusal_by_the_sdk(address):
        with pytest.raises(ArenaError) as caught:
            play(greedy.choose, server=address)
        return str(caught.value)

    monkeypatch.setenv("HANAMIKOJI_TOKEN", "my-token")
    with serving() as server, wiretap(server.address) as (tap, heard):
        wrong = f"tls://{tap}#{'0' * 64}"
        causes = {
            wrong: "does not have that fingerprint",
            f"tls://{tap}": "#FINGERPRINT",
            tap: "#FINGERPRINT",
        }
        with ThreadPoolExecutor() as threads:  # Each keeps trying for two seconds.
            by_the_sdk = list(threads.map(refusal_by_the_sdk, causes))
        for cause, message in zip(causes.values(), by_the_sdk, strict=True):
            assert cause in message
        # `play` connects through the SDK for every kind of bot.
        outcome = run("play", f"grpc:{sys.executable} {BARE_BOT}", "--server", wrong)
        assert causes[wrong] in refusal(outcome, 1)
    assert heard and not any(b"my-token" in sent for sent in heard)
    assert "64 hex digits" in refusal(run("ladder", "--server", pinned(server)[:-1]), 2)


def test_another_arena_that_takes_over_the_address_is_refused(serving, tmp_path):
    with serving() as first:
        assert run("ladder", "--server", pinned(first)).code == 0
    with serving(tmp_path / "another"):
        outcome = run("ladder", "--server", pinned(first))
    assert "does not have that fingerprint" in refusal(outcome, 1)


def test_the_fingerprint_outlasts_a_restore_even_of_a_backup_that_is_older(serving, tmp_path):
    def back_up(name):
        (tmp_path / name).write_bytes(b"".join(backup_of(tmp_path / "data")))

    with serving(plaintext=True):
        back_up("older.db")
    with serving() as first:
        back_up("newer.db")
    for backup, folder in ("older.db", "data"), ("newer.db", "new machine"):
        assert run("admin", "restore", backup, "--data", folder).code == 0
        with serving(tmp_path / folder) as restored:
            assert "#" in restored.printed_address and pinned(restored) == pinned(first)


def test_nodes_that_start_together_share_one_fingerprint(postgres, tmp_path):
    with ExitStack() as stack:
        flags = "--database", postgres.new_database(), "--nats", stack.enter_context(Nats()).url
        nodes = [
            stack.enter_context(
                ServerProcess(tmp_path / name, *flags, HANAMIKOJI_ADMIN_TOKEN=ADMIN_TOKEN)
            )
            for name in "ab"
        ]
        for node in nodes:
            on_every_interface(node).launch()
        for node in nodes:
            node.wait_until_ready()
        assert len({pinned(node, "any:1") for node in nodes}) == 1
        assert run("ladder", "--server", ",".join(map(pinned, nodes))).code == 0


def test_a_pinned_address_is_reached_through_a_proxy(serving, monkeypatch):
    monkeypatch.setattr(Address, "is_loopback", False)
    with serving() as server, wiretap(server.address, as_proxy=True) as (proxy, heard):
        monkeypatch.setenv("grpc_proxy", f"http://ada:secret@{proxy}")
        monkeypatch.setenv("no_grpc_proxy", "")
        assert run("ladder", "--server", pinned(server)).code == 0
    assert [b"Basic YWRhOnNlY3JldA==" in sent for sent in heard] == [True, True]


def test_an_organisers_certificate_gives_the_host_and_can_be_pinned_too(serving):
    issued = trustme.CA().issue_cert("*.arena.test", "arena.test")
    issued.private_key_and_cert_chain_pem.write_to_path("server.pem")
    served = ssl.PEM_cert_to_DER_cert(issued.cert_chain_pems[0].bytes().decode())
    with serving(tls={"certificate": "server.pem", "key": "server.pem"}) as server:
        assert server.printed_address == server.address.replace("127.0.0.1", "arena.test")
        address = f"tls://{server.address}#{sha256(served).digest().hex(':').upper()}"
        assert (shown := run("ladder", "--server", address)).code == 0, shown
