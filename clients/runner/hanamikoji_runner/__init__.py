"""Running bots on this machine.

`program` reads a BOT, and `build` makes it ready. One of `players` is the running program. `game`
plays one game between two players, and `engine` plays batches of games on every core. `match`,
`marking` and `check` are schedules for the engine. `online` puts players on a server.
"""
