"""A whole tournament on this machine, for `hanamikoji run`.

Start at `holding`. The entries are built and tried out. `schedule` then has the arena's own formats
pair them, and cuts each pairing into `legs` of games, which tables play. A leg's result goes
into the `store` whole, under all that it depends on, so a later run plays only what is missing.
"""
