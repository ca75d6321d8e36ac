"""Puts a bot, a session, a link and their threads together."""

import time
from collections.abc import Callable
from threading import Thread

from hanamikoji.v1 import play_pb2
from hanamikoji_client.bot import Bot
from hanamikoji_client.notices import GameOver
from hanamikoji_client.stream.link import Link
from hanamikoji_client.stream.session import Session
from hanamikoji_client.stream.workload import Workload


def play_on(
    link: Link,
    bot: Bot,
    tournaments: list[str],
    threads: int,
    on_result: Callable[[GameOver], None] | None = None,
    on_thought: Callable[[float], bool] | None = None,
) -> None:
    """Calls the bot on this thread until its tournaments are over. Raises ArenaError."""
    session = Session(bot, tournaments, link.send, on_result, on_thought)
    workload = Workload(threads, on_idle=link.flush)

    def on_frame(frame: play_pb2.PlayResponse) -> None:
        workload.add(session.receive(frame, time.monotonic()))
        if session.is_over:
            link.close()

    # Reading has its own thread, so that a decision's arrival is timed, and a lost connection
    # is mended, even while the bot thinks.
    def read() -> None:
        try:
            link.run(on_frame)
        except BaseException as error:
            workload.fail(error)
        else:
            workload.finish()

    reader = Thread(target=read, name="stream", daemon=True)
    reader.start()
    try:
        workload.run()
    finally:
        link.close()
        reader.join()
