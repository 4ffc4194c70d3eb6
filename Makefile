export CGO_ENABLED = 0

PLATFORMS = linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64
SHA256SUM = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

.PHONY: build demo run test bench install dist $(PLATFORMS:%=dist-%)

build:
	go build -o bin/ ./cmd/ardprobe

demo: build
	bin/ardprobe demo $(ARGS)

run: build
	bin/ardprobe run $(ARGS)

# Property tests try the same inputs each time, unless given another seed.
RAPID_SEED ?= 1

# 'make test RACE=1' needs a C compiler. It tests the packages that share memory between goroutines
# under the race detector, and the others without, so that no test runs twice.
CONCURRENT = crawler crawler/check crawler/fetch crawler/health internal/ordered queue queue/coordinator queue/worker \
	resolver results/serve results/store
PACKAGES = $(shell go list ./...)
RACED = $(if $(RACE),$(filter $(addprefix %/,$(CONCURRENT)),$(PACKAGES)))

test:
	RAPID_SEED=$(RAPID_SEED) go test $(filter-out $(RACED),$(PACKAGES))
	$(if $(RACE),CGO_ENABLED=1 RAPID_SEED=$(RAPID_SEED) go test -race $(RACED))

bench:
	go run ./internal/bench $(ARGS)

install:
	go install ./cmd/ardprobe

dist: $(PLATFORMS:%=dist-%)
	cd dist && $(SHA256SUM) $(PLATFORMS:%=ardprobe-%.tar.gz) >SHA256SUMS

$(PLATFORMS:%=dist-%): dist-%:
	rm -rf dist/ardprobe-$*
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		go build -trimpath -ldflags=-s -o dist/ardprobe-$*/ ./cmd/ardprobe
	cp -R README.md CHANGELOG.md LICENSE docs dist/ardprobe-$*/
	tar -C dist -czf dist/ardprobe-$*.tar.gz ardprobe-$*
	rm -rf dist/ardprobe-$*
