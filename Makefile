export CGO_ENABLED = 0

.PHONY: build demo run test bench install

build:
	go build -trimpath -o bin/ ./cmd/ardprobe

demo: build
	bin/ardprobe demo

run: build
	bin/ardprobe run

test:
	go test ./...

bench:
	go run ./internal/bench

install:
	go install -trimpath ./cmd/ardprobe
