"""The gRPC services: thin handlers, authentication, limits and error mapping."""
