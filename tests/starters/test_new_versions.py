import time

import pytest
from grpc import StatusCode

from hanamikoji_cli.starters import STARTERS
from tests.starters.events import welcomed

pytestmark = pytest.mark.parametrize("language", STARTERS)


def test_each_hello_says_how_long_it_has_run(language, project, script, start_bot):
    project(language)
    started_at = time.time()
    start_bot(language, server=script.address, token="secret")
    stream = script.accept()
    first = stream.receive().hello.running_ms
    time.sleep(0.5)
    stream.end(StatusCode.UNAVAILABLE)
    second = script.accept().receive().hello.running_ms
    assert 500 <= first + 500 <= second <= (time.time() - started_at) * 1000


@pytest.mark.parametrize(
    ("is_welcomed", "code", "reason", "exit_code"),
    [
        (True, StatusCode.ABORTED, "superseded", 0),
        (False, StatusCode.ABORTED, "superseded", 0),
        (True, StatusCode.ABORTED, "another", 1),
        (True, StatusCode.NOT_FOUND, "superseded", 1),
    ],
)
def test_being_superseded_is_a_success(
    language, is_welcomed, code, reason, exit_code, script, start_bot
):
    bot = start_bot(language, server=script.address, token="secret")
    stream = welcomed(script) if is_welcomed else script.accept()
    stream.end(code, "Make way.", reason=reason)
    assert bot.exit_code() == exit_code, bot.output
    assert "Make way." in bot.output
    assert "tournament is over" not in bot.output
    assert script.streams.empty()
