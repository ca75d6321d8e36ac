"""A whole tournament on this machine, for `hanamikoji run`. Start at `run`.

The entries are built and tried out. `schedule` has the arena's own formats pair them, and cuts each
pairing into batches for the engine. A batch's result goes into the `store` under the `reuse_keys`
of its two bots, so a later run plays only what is missing or may have changed.
"""
