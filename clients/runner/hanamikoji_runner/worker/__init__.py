"""Running submissions for an arena.

`slots` has a process for each core. Each holds one `link` to the server, over which it is given a
`trial` or a `hosted_game`. They share one `cache` of builds.
"""
