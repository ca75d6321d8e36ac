import time
from contextlib import ExitStack
from itertools import product

import pytest
from grpc import StatusCode

from hanamikoji_cli.starters import STARTERS
from tests.starters.broken_servers import error_page, frozen_server, proxy, reset
from tests.starters.commands import run_command
from tests.starters.conftest import runner
from tests.starters.events import (
    FROM_THE_FUTURE,
    WELCOME,
    answered,
    assert_it_answers_a_heartbeat,
    gift_to_answer,
    welcomed,
)
from tests.starters.scripted_server import scripted_server

TIMEOUT_MS = 1_000
WELCOME_WAIT_S = 10
each_starter = pytest.mark.parametrize("language", STARTERS)


@each_starter
def test_it_gives_up_a_stream_only_when_nothing_comes(language, script, start_bot):
    start_bot(language, server=script.address, token="secret")
    stream = welcomed(script)
    assert_it_answers_a_heartbeat(stream, TIMEOUT_MS)
    for _ in range(15):
        stream.send(FROM_THE_FUTURE)
        time.sleep(0.1)
    assert stream.inbox.empty()

    last_frame_at = time.monotonic()
    stream.send(WELCOME)  # A second one must not undo the timeout.
    assert stream.inbox.get(timeout=WELCOME_WAIT_S / 2) is None
    assert time.monotonic() - last_frame_at >= 0.99 * TIMEOUT_MS / 1000

    # The timeout was that stream's alone.
    stream = welcomed(script)
    time.sleep(1.5 * TIMEOUT_MS / 1000)
    stream.send(gift_to_answer(1))
    assert answered(stream) == 1


@pytest.fixture(scope="module")
def left_waiting(languages, project, tmp_path_factory, dead_address):
    """By language and fate, the streams that a bot has opened. All wait at once, to save time."""
    folders = {language: project(language) for language in languages}
    scripts, streams = {}, {}
    with ExitStack() as stack:
        frozen = stack.enter_context(frozen_server())
        run = stack.enter_context(runner(tmp_path_factory.mktemp("waiting"), dead_address))
        for key in product(languages, ("frozen out", "ignored", "welcomed")):
            language, fate = key
            script = scripts[key] = stack.enter_context(scripted_server())
            servers = f"{frozen},{script.address}" if fate == "frozen out" else script.address
            folder = folders[language]
            run(*run_command(folder), cwd=folder, server=servers, token="secret")
            streams[key] = [welcomed(script)] if fate == "welcomed" else []
            if fate == "ignored":  # The SDK exits if a server has never answered at all.
                welcomed(script).end(StatusCode.UNAVAILABLE)
        time.sleep(1.5 * WELCOME_WAIT_S)
        for key, script in scripts.items():
            streams[key] += [script.accept() for _ in range(script.streams.qsize())]
        yield streams


def test_each_waits_for_ever_on_a_server_without_heartbeats(languages, left_waiting):
    for language in languages:
        (stream,) = left_waiting[language, "welcomed"]
        stream.send(gift_to_answer(1))
        assert answered(stream) == 1, language


def test_each_gives_up_a_stream_that_gets_no_welcome(languages, left_waiting):
    for language in languages:
        first, *later = left_waiting[language, "ignored"]
        assert later, language
        assert first.receive().HasField("hello"), language
        assert first.inbox.get(timeout=1) is None, language


def test_each_passes_over_a_frozen_server(languages, left_waiting):
    assert [language for language in languages if not left_waiting[language, "frozen out"]] == []


@pytest.mark.parametrize(
    "answer",
    [error_page(502), error_page(504), reset(0), reset(2), reset(8)],
    ids=["502", "504", "NO_ERROR", "INTERNAL_ERROR", "CANCEL"],
)
@each_starter
def test_it_tries_again_after_a_proxys_error(language, answer, script, start_bot):
    with proxy(answer) as address:
        bot = start_bot(language, server=f"{address},{script.address}", token="secret")
        script.accept()
    assert "silent" not in bot.output


@each_starter
def test_it_reconnects_when_a_proxy_breaks_its_stream(language, script, start_bot):
    start_bot(language, server=script.address, token="secret")
    for code in (StatusCode.INTERNAL, StatusCode.UNKNOWN, StatusCode.CANCELLED):
        welcomed(script).end(code)
    script.accept()
