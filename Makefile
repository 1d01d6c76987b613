LINT = github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: test lint bench picture programs

# Every test, with the race detector. A test that lacks a program fails.
test: programs
	TANDEM_TEST_STRICT=1 go test -race -count=1 -timeout 30m $(TESTFLAGS) ./...

lint:
	go vet ./...
	go run $(LINT) run ./...
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go vet ./...
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go build -o /dev/null .

# Each figure beside its baseline, one package at a time.
bench: programs
	TANDEM_TEST_STRICT=1 go test -p 1 -run '^$$' -bench '$(or $(BENCH),.)' -timeout 30m ./...

picture: programs
	go test -count=1 ./test/picture -run TestReadme -out "$(CURDIR)/docs/tandem.svg"

programs:
	@test/install.sh
