"""A player is one running process of a program, which gets one decision at a time.

`player` is the interface, and `python`, `exec` and `grpc` are the three kinds. A `..._main` file is
what runs in the process.
"""
