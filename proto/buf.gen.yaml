# The Go starter's generated code. Run `make generate-go`.
version: v2
inputs:
  - directory: proto
    paths: [proto/hanamikoji/v1/game.proto, proto/hanamikoji/v1/play.proto]
plugins:
  - local: [go, -C, clients/go, tool, protoc-gen-go]
    out: .
  - local: [go, -C, clients/go, tool, protoc-gen-go-grpc]
    out: .
