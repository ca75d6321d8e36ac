"""The games of a match: at tables of our own, or on a server if a `grpc:` bot plays."""
