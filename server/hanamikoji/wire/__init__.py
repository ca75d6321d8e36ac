"""Game values to and from protobuf messages."""
