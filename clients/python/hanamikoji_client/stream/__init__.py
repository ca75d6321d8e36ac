"""A bot's end of the Play stream.

A frame goes from `link` (connections) through `session` (the protocol) to `workload` (the threads
that call the bot), and its replies leave through `outbox`.
"""
