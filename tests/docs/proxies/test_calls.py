"""Every kind of call passes through each proxy, as its shipped file sets it up."""

import sqlite3
import time
from contextlib import closing

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from hanamikoji.errors import TOO_FAST_REASON
from hanamikoji.v1 import bots_pb2, bots_pb2_grpc
from hanamikoji_client.channels import reason_of
from tests.cli.organiser import run
from tests.docs.proxies.relay import coming_from
from tests.peers import PATIENCE_SECONDS, check_records, open_channel, refused
from tests.soak import IS_SOAK


def test_a_tournament_its_export_a_backup_health_and_reflection(start, tmp_path):
    admin = start()
    admin.create(players=2, games_per_pairing=300, max_rounds=1)
    admin.entrants("ada", "bob", max_concurrent_games=100)
    admin.finished()
    games = admin.client().export()
    assert len(games) == 300
    check_records(games[::50])

    assert run("admin", "backup", tmp_path / "backup.db").code == 0
    with closing(sqlite3.connect(tmp_path / "backup.db")) as backup:
        assert backup.execute("SELECT count(*) FROM games").fetchone() == (300,)

    health = health_pb2_grpc.HealthStub(admin.channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health_pb2.HealthCheckResponse.SERVING
    services = ProtoReflectionDescriptorDatabase(admin.channel).get_services()
    assert "hanamikoji.v1.PlayService" in services


def test_a_stream_has_no_limit_on_what_it_sends(start):
    reflect = reflection_pb2_grpc.ServerReflectionStub(start().channel).ServerReflectionInfo
    # nginx's own limit is 1 MiB for all of them together.
    request = reflection_pb2.ServerReflectionRequest(list_services="*" * 500_000)
    assert len(list(reflect(iter([request] * 8), timeout=PATIENCE_SECONDS))) == 8


def test_a_refusal_keeps_its_code_its_words_and_its_reason(start):
    admin = start("limits.requests_per_second = 1")
    with refused("UNAUTHENTICATED", "does not know that token"):
        admin.stream("wrong").next()

    token = admin.register("ada")
    old = admin.stream(token, version="old", running_ms=60_000)
    old.next("welcome")
    admin.stream(token, version="new", running_ms=1).next("welcome")
    with refused("ABORTED"):
        old.next()
    assert reason_of(old.responses) == "superseded"

    anyone = admin.client()
    with pytest.raises(grpc.RpcError, match="requests a second") as caught:
        for _ in range(200):
            anyone.ladder_rows()
    assert reason_of(caught.value) == TOO_FAST_REASON


def test_limits_go_by_the_real_caller_whatever_it_claims(start, proxy):
    def register(name, source, claim):
        with coming_from(source, proxy) as address, open_channel(address) as channel:
            bots_pb2_grpc.BotServiceStub(channel).RegisterBot(
                bots_pb2.RegisterBotRequest(name=name),
                metadata=[("x-forwarded-for", claim)],
                timeout=PATIENCE_SECONDS,
            )

    start("limits.registrations_per_hour = 1")
    register("ada", "127.0.0.2", claim="127.0.0.3")
    register("bob", "127.0.0.3", claim="127.0.0.2")
    with refused("RESOURCE_EXHAUSTED", "registrations an hour"):
        register("cy", "127.0.0.2", claim="127.0.0.4")


def test_an_idle_stream_lasts_with_heartbeats_and_without(start):
    seconds, keepalive = (75, "15s") if IS_SOAK else (1, "1s")
    admin = start(f'keepalive = "{keepalive}"')
    admin.create(games_per_pairing=1)
    silent = admin.stream(admin.register("ada"), tournaments=["cup"])
    beating = admin.stream(admin.register("bob"), tournaments=["cup"], heartbeat=True)
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        beating.next("heartbeat")
        beating.send(heartbeat={})
    admin.tournament("Start")
    silent.send(resign={"game_id": silent.next("game_started").game_id})
    assert beating.next("game_over")
    assert not any(event.HasField("heartbeat") for event in silent.seen)
