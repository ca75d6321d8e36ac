# Every target sets up what it needs in .venv. Only Python 3.11 or later and make are assumed.
PYTHON ?= python3
BIN := .venv/bin
PROTOS := $(wildcard proto/hanamikoji/v1/*.proto)
PROTOC = $(BIN)/python -m grpc_tools.protoc --proto_path=proto \
	--plugin=protoc-gen-mypy=$(BIN)/protoc-gen-mypy \
	--plugin=protoc-gen-mypy_grpc=$(BIN)/protoc-gen-mypy_grpc \
	--python_out=$(1) --grpc_python_out=$(1) --mypy_out=quiet:$(1) --mypy_grpc_out=quiet:$(1) \
	$(PROTOS)

.PHONY: demo test soak cluster bench lint generate generate-go starters weights

demo: .venv/installed
	$(BIN)/hanamikoji demo

# The tests start thousands of Pythons, which may have no right to cache what they compile.
test: lint
	$(BIN)/python -m compileall -q server clients/cli clients/python/hanamikoji_client
	$(BIN)/pytest --numprocesses=2

# The long forms of the kill tests and of the simulation.
soak: .venv/installed-dev
	SOAK=1 $(BIN)/pytest --numprocesses=2 tests/simulation tests/server/test_crashes.py \
		tests/release/test_stored_data.py

cluster: .venv/installed-dev
	@exec $(BIN)/python -m tests.cluster.local_cluster

# For example: make bench ARGS='--large queries export'. ARGS=--help lists the rows.
bench: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks $(ARGS)

# Rebuilds the network of `expert`, in about an hour.
weights: .venv/installed-dev
	rm -rf build/expert
	$(BIN)/hanamikoji train build/expert --rounds 2000000
	cp build/expert/weights.npz clients/python/hanamikoji_client/learning/expert.npz

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint proto
	for schema in tests/release/schema-*.binpb; do \
		$(BIN)/buf breaking proto --against $$schema || exit; done
	@fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && $(call PROTOC,$$fresh) && \
	diff -r -x __init__.py -x __pycache__ "$$fresh/hanamikoji/v1" server/hanamikoji/v1 || \
	{ echo "The generated code is out of date: run 'make generate'."; exit 1; }

generate: .venv/installed-dev
	$(call PROTOC,server)
	@if command -v go >/dev/null; then $(MAKE) --no-print-directory generate-go; fi

# Go has no build step, so its starter carries generated code. go.mod pins the generators.
GO_OUT = clients/go
generate-go: .venv/installed-dev
	$(BIN)/python -m grpc_tools.protoc --proto_path=proto \
		--plugin="$$(go -C clients/go tool -n protoc-gen-go)" --go_out="$(GO_OUT)" \
		--plugin="$$(go -C clients/go tool -n protoc-gen-go-grpc)" --go-grpc_out="$(GO_OUT)" \
		hanamikoji/v1/game.proto hanamikoji/v1/play.proto

# Also needs Go, Node.js, Rust, a JDK, Maven, and the packages in clients/cpp/README.md.
# A first build may take minutes.
starters: .venv/installed-dev
	$(BIN)/pytest tests/starters --timeout=1200

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev,cluster,learning,training]'
	@touch $@ .venv/installed
