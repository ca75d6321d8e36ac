"""The process of one table. `processes` is the other end, and all that passes is pickled.

It reads what makes the table, and then jobs. For each it writes the events and then None, or else
the error that stops it. The end of its input stops it at once, even in mid-game.
"""

import gc
import pickle
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

from hanamikoji_cli.runner.children import Children, StoppedError, take_pipes, unpickled
from hanamikoji_client.errors import ArenaError


def _main() -> None:
    from_parent, to_parent = take_pipes()
    messages = unpickled(from_parent)
    if (open_table := next(messages, None)) is None:
        return  # The parent was stopped before it had sent anything.
    jobs: SimpleQueue[object] = SimpleQueue()

    def read(children: Children) -> None:
        for job in messages:
            jobs.put(job)
        children.stopping.set()
        jobs.put(None)

    def send(message: object) -> None:
        with suppress(OSError):  # The parent has gone, so the input is about to end.
            to_parent.write(pickle.dumps(message))
            to_parent.flush()

    with Children() as children, suppress(StoppedError):
        reader = Thread(target=read, args=(children,), name="jobs", daemon=True)
        reader.start()
        try:
            table = open_table(children)
            gc.disable()  # Collect between games, and never while a bot's clock runs.
            for job in iter(jobs.get, None):
                for event in table.play(job):
                    send(event)
                    gc.collect(0)
                send(None)
        except (ArenaError, OSError, KeyboardInterrupt) as error:
            send(error)
    reader.join()


if __name__ == "__main__":
    _main()
