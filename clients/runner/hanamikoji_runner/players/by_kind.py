"""The player for each kind of program."""

from hanamikoji_runner.players.exec import ExecPlayer
from hanamikoji_runner.players.grpc import GrpcPlayer
from hanamikoji_runner.players.player import Player
from hanamikoji_runner.players.python import PythonPlayer
from hanamikoji_runner.program import Kind

PLAYERS: dict[Kind, type[Player]] = {
    Kind.HOUSE: PythonPlayer,
    Kind.PYTHON: PythonPlayer,
    Kind.EXEC: ExecPlayer,
    Kind.GRPC: GrpcPlayer,
}
