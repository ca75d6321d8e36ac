"""The threads that call a bot."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from threading import Condition, Event, Lock, Thread

Task = Callable[[], None]

# A call that takes longer than this holds other games up, and is worth another thread.
_SLOW_CALL_SECONDS = 0.005
# On Windows, Ctrl-C does not interrupt a wait that has no timeout.
_WAKE_EVERY = 0.2


class Workload:
    """Runs each game's tasks in order, and up to `threads` games at once.

    The thread that calls `run` does all the work of a quick bot, since more threads would only
    fight over the interpreter. Others join it, one by one, while games are kept waiting.
    """

    def __init__(self, threads: int, on_idle: Callable[[], None]) -> None:
        self._on_idle = on_idle
        self._lock = Lock()
        self._changed = Condition(self._lock)
        self._tasks: dict[str, deque[Task]] = {}  # For each game that is waiting or being served.
        self._waiting: deque[str] = deque()
        self._finishing = False
        self._stopped = False
        self._error: BaseException | None = None

        self._unstarted_threads = threads - 1
        self._spare_threads = 0
        self._watching = Lock()
        self._work_added = Event()
        self._last_start = 0.0
        self._slow = False

    def add(self, tasks: Iterable[tuple[str, Task]]) -> None:
        with self._lock:
            for game_id, task in tasks:
                if game_id in self._tasks:
                    self._tasks[game_id].append(task)
                else:
                    self._tasks[game_id] = deque((task,))
                    self._waiting.append(game_id)
            self._changed.notify()
        if not self._work_added.is_set():
            self._work_added.set()

    def finish(self) -> None:
        """Makes `run` return once every task is done."""
        with self._lock:
            self._finishing = True
            self._changed.notify()

    def fail(self, error: BaseException) -> None:
        """Makes `run` raise this as soon as its own task is done."""
        with self._lock:
            self._error = self._error or error
            self._stopped = True
            self._changed.notify()

    def run(self) -> None:
        self._keep_a_spare_thread()
        try:
            while self._wait_for_work():
                self._work()
        finally:
            self._stopped = True
            self._work_added.set()
        if self._error is not None:
            raise self._error

    def _wait_for_work(self) -> bool:
        with self._lock:
            while not (self._stopped or self._waiting or (self._finishing and not self._tasks)):
                self._changed.wait(_WAKE_EVERY)
            return bool(self._waiting) and not self._stopped

    def _work(self) -> None:
        game_id: str | None = None
        while True:
            with self._lock:
                if game_id is not None and not self._tasks[game_id]:
                    del self._tasks[game_id]
                    game_id = None
                if game_id is None and self._waiting:
                    game_id = self._waiting.popleft()
                if game_id is None or self._stopped:
                    break
                task = self._tasks[game_id].popleft()
            self._last_start = started = time.monotonic()
            task()
            self._slow = time.monotonic() - started > _SLOW_CALL_SECONDS
        self._on_idle()

    def _keep_a_spare_thread(self) -> None:
        with self._lock:
            if self._spare_threads or not self._unstarted_threads:
                return
            self._unstarted_threads -= 1
            self._spare_threads += 1
        Thread(target=self._assist, name="bot", daemon=True).start()

    def _assist(self) -> None:
        try:
            while self._wait_until_needed():
                with self._lock:
                    self._spare_threads -= 1
                self._keep_a_spare_thread()
                self._work()
                with self._lock:
                    self._spare_threads += 1
                    self._changed.notify()
        except BaseException as error:
            self.fail(error)

    def _wait_until_needed(self) -> bool:
        with self._watching:  # One spare thread watches, and the rest sleep here.
            while True:
                self._work_added.clear()
                if self._stopped:
                    return False
                if not self._waiting:
                    self._work_added.wait()
                elif self._slow:
                    return True
                else:
                    seen = self._last_start
                    time.sleep(_SLOW_CALL_SECONDS)
                    if self._waiting and self._last_start == seen:
                        return True
