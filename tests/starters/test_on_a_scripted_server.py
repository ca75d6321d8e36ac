import re
from contextlib import ExitStack

import pytest
from grpc import StatusCode

from hanamikoji.v1 import play_pb2
from hanamikoji.v1.play_pb2 import ServerEvent
from hanamikoji_cli.starters import STARTERS
from tests.starters.commands import WITHOUT_THE_SDK
from tests.starters.events import FROM_THE_FUTURE, WELCOME, answered, gift_to_answer, rejection
from tests.starters.scripted_server import scripted_server

FATAL = [
    StatusCode.ABORTED,
    StatusCode.UNAUTHENTICATED,
    StatusCode.PERMISSION_DENIED,
    StatusCode.NOT_FOUND,
    StatusCode.FAILED_PRECONDITION,
    StatusCode.INVALID_ARGUMENT,
]


def timeless_hello(stream):
    hello = stream.receive().hello
    hello.ClearField("running_ms")
    return hello


@pytest.mark.parametrize("language", STARTERS)
def test_it_keeps_playing_until_its_own_tournament_is_over(language, script, start_bot):
    settings = {"tournament": "cup", "bot_version": "v2", "concurrency": 3}
    bot = start_bot(language, server=script.address, token="secret\r\n", **settings)
    hello = play_pb2.Hello(
        version="v2", max_concurrent_games=3, tournaments=["cup"], heartbeat=True
    )

    stream = script.accept()
    assert stream.metadata["authorization"] == "Bearer secret"
    assert timeless_hello(stream) == hello
    stream.send(WELCOME, FROM_THE_FUTURE, ServerEvent(), gift_to_answer(1))
    assert answered(stream) == 1

    stream.send(rejection(play_pb2.REJECTION_REASON_EMPTY, attempts_left=2))
    assert answered(stream) == 1
    stream.send(rejection(play_pb2.REJECTION_REASON_STALE, attempts_left=0))
    stream.send(ServerEvent(tournament_over={"tournament": "another"}), gift_to_answer(2))
    assert answered(stream) == 2

    passing = (StatusCode.UNAVAILABLE, StatusCode.OK, StatusCode.RESOURCE_EXHAUSTED)
    for decision_id, code in enumerate(passing, start=3):
        stream.end(code)
        stream = script.accept()
        assert timeless_hello(stream) == hello
        stream.send(WELCOME, gift_to_answer(decision_id))
        assert answered(stream) == decision_id

    stream.send(ServerEvent(game_aborted={"game_id": "1-1"}))
    stream.send(ServerEvent(tournament_over={"tournament": "Cup"}))
    assert bot.exit_code() == 0, bot.output


@pytest.mark.parametrize("language", STARTERS)
def test_it_tells_of_the_ladders_pace(language, script, start_bot):
    bot = start_bot(language, server=script.address, token="secret")
    stream = script.accept()
    stream.receive()
    stream.send(WELCOME, ServerEvent(ladder_paced={"games_per_minute": 37}), gift_to_answer(1))
    assert answered(stream) == 1
    assert re.search(r"\b37 .*minute", bot.output), bot.output


@pytest.mark.parametrize("code", FATAL, ids=lambda code: code.name)
def test_each_asks_for_ladder_games_and_gives_up_when_refused(languages, code, start_bot):
    with ExitStack() as servers:
        scripts = {language: servers.enter_context(scripted_server()) for language in languages}
        bots = {
            language: start_bot(language, server=script.address, token="secret", tournament="")
            for language, script in scripts.items()
        }
        for language, script in scripts.items():
            stream = script.accept()
            hello = stream.receive().hello
            assert hello.ladder and not hello.tournaments, language
            stream.end(code, "Ask the organiser.")
            assert bots[language].exit_code() == 1, language
            assert "Ask the organiser." in bots[language].output, language
            assert script.streams.empty(), language


@pytest.mark.parametrize(
    ("setting", "value", "named"),
    [
        ("token", "", "hanamikoji register NAME"),
        ("server", "no port", "no port"),
        ("concurrency", "many", "1024"),
        ("tls_ca", "no.pem", "no.pem"),
    ],
)
def test_each_names_a_bad_setting(languages, setting, value, named, start_bot):
    settings = {"token": "secret", setting: value}
    for bot in [start_bot(language, **settings) for language in languages]:
        assert bot.exit_code() != 0
        assert named in bot.output


@pytest.mark.parametrize("language", WITHOUT_THE_SDK)
def test_an_address_with_a_fingerprint_is_refused_with_the_fix(language, dead_address, start_bot):
    bot = start_bot(language, server=f"tls://{dead_address}#{'ab' * 32}", token="secret")
    assert bot.exit_code(20) == 2
    assert "with a #FINGERPRINT, use 'hanamikoji play'" in bot.output
