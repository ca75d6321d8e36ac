"""Starting, timing and stopping bots.

`spec` reads a BOT argument. A Python or `exec:` bot then runs as `copies`, and a `grpc:` bot as one
`grpc_program`. `match` and `tournament` referee copies at `tables` on this machine, and `online`
puts them on a server. `confinement` is for other people's bots.
"""
