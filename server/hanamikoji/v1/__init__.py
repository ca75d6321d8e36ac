"""Code generated from `proto/hanamikoji/v1` by `make generate`."""
