"""What a scripted server says, and the answer that it expects."""

from hanamikoji.game.cards import GEISHAS
from hanamikoji.v1 import game_pb2, play_pb2
from hanamikoji.v1.play_pb2 import ServerEvent

LIVE_GAME = {"game_id": "1-1", "tournament": "Cup"}
WELCOME = ServerEvent(welcome={"name": "ada", "live_games": [LIVE_GAME]})
# Field 99, an empty message: a kind of event that no schema has yet.
FROM_THE_FUTURE = ServerEvent.FromString(b"\x9a\x06\x00")
FLUTE, TEA_SET, HAIRPIN = game_pb2.GEISHA_FLUTE, game_pb2.GEISHA_TEA_SET, game_pb2.GEISHA_HAIRPIN


def take(card):
    return game_pb2.Action(take={"cards": [card]})


def gift_to_answer(decision_id, game_id="1-1", bank_left_ms=0):
    """The hairpins are lost already, so the tea set is the card to take."""
    geishas = [
        game_pb2.GeishaView(geisha=geisha + 1, charm=geisha.charm, favor=game_pb2.SIDE_NEITHER)
        for geisha in GEISHAS
    ]
    geishas[-1].opponent_cards = 3
    cards = [FLUTE, TEA_SET, HAIRPIN]
    view = {
        "round": 1,
        "starter": game_pb2.SIDE_OPPONENT,
        "geishas": geishas,
        "offer": {"gift": {"cards": cards}},
    }
    decision = play_pb2.Decision(
        game_id=game_id,
        decision_id=decision_id,
        view=view,
        legal_actions=map(take, cards),
        move_time_left_ms=60_000,
        bank_left_ms=bank_left_ms,
    )
    return ServerEvent(decision=decision)


def rejection(reason, attempts_left):
    return ServerEvent(
        reply_rejected={
            "game_id": "1-1",
            "decision_id": 1,
            "reason": reason,
            "message": "Refused.",
            "attempts_left": attempts_left,
        }
    )


def welcomed(script):
    """The next stream, after its Hello and a Welcome."""
    stream = script.accept()
    assert stream.receive().HasField("hello")
    stream.send(WELCOME)
    return stream


def assert_it_answers_a_heartbeat(stream, timeout_ms):
    stream.send(ServerEvent(heartbeat={"timeout_ms": timeout_ms}))
    assert stream.inbox.get(timeout=10) == play_pb2.BotEvent(heartbeat={})


def answered(stream):
    """The id of the next reply's decision. The reply must take the tea set."""
    reply = stream.receive().reply
    assert reply.action == take(TEA_SET) or reply.action_index == 1
    return reply.decision_id
