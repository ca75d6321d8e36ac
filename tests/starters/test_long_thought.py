import pytest

from hanamikoji_cli.commands.new import STARTERS
from tests.starters.events import WELCOME, answered, gift_to_answer
from tests.starters.scripted_server import scripted_server


@pytest.mark.parametrize("language", STARTERS)
def test_it_answers_pings_while_choose_is_busy(language, add_slow_game, start_bot):
    add_slow_game(language)
    with scripted_server(ping_timeout_ms=1_500) as script:
        bot = start_bot(language, server=script.address, token="secret")
        stream = script.accept()
        stream.receive()
        stream.send(WELCOME, gift_to_answer(1, "slow", bank_left_ms=3_000))
        bot.wait_for("Thinking")
        # A bot that reads only one frame ahead would stop listening here.
        stream.send(gift_to_answer(2))
        assert [answered(stream), answered(stream)] == [1, 2]


def test_an_exception_in_typescript_is_fatal_and_shows_its_stack(add_slow_game, script, start_bot):
    add_slow_game("typescript")
    bot = start_bot("typescript", server=script.address, token="secret")
    script.accept().send(WELCOME, gift_to_answer(1, "broken"))
    assert bot.exit_code() == 1
    bot.wait_for(r"Error: No idea\s+at choose \(.*bot\.ts:\d+")
    assert "Last clue" in bot.output
