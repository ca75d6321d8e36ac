"""Keeps a table on another host from overtaking the director."""

from hanamikoji.arena import messages

Letter = tuple[str, messages.ToSeat]


class EarlyPost:
    """Holds what a table says to a seat here, until the director has told the bot of the game."""

    def __init__(self) -> None:
        self._last_serial = 0
        self._held: dict[str, list[Letter]] = {}

    def holds(self, sender: str, message: messages.ToSeat) -> bool:
        if isinstance(message, messages.OpenSeat) and message.after_serial > self._last_serial:
            self._held[message.game_id] = []
        if message.game_id not in self._held:
            return False
        self._held[message.game_id].append((sender, message))
        return True

    def release(self, announced: messages.Announced) -> list[Letter]:
        self._last_serial = announced.serial
        return self._held.pop(announced.game_id, [])
