"""Starting, timing and stopping bots.

`spec` reads a BOT argument. A Python or `exec:` bot then runs as `copies`, and a `grpc:` bot as one
`grpc_program`. `match` referees copies on this machine, and `online` puts them on a server.
"""
