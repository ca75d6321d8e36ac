"""The part of `check` for a `grpc:` bot: it plays on a real server, through a proxy."""
