"""Makes sure that a bot hears of a game before it gets the first decision in it."""

from hanamikoji.arena import messages


class PendingSeatMessages:
    """Messages from a table on another host, with their senders, which have arrived before the
    director's announcement of the game."""

    def __init__(self) -> None:
        self._last_serial = 0
        self._held: dict[str, list[tuple[str, messages.ToSeat]]] = {}

    def holds(self, sender: str, message: messages.ToSeat) -> bool:
        if isinstance(message, messages.OpenSeat) and message.after_serial > self._last_serial:
            self._held[message.game_id] = []
        if message.game_id not in self._held:
            return False
        self._held[message.game_id].append((sender, message))
        return True

    def release(self, announced: messages.Announced) -> list[tuple[str, messages.ToSeat]]:
        self._last_serial = announced.serial
        return self._held.pop(announced.game_id, [])
