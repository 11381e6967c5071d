.PHONY: demo test lint

demo:
	@sh scripts/with-postgres.sh demo go run ./examples/quickstart

test:
	@sh scripts/with-postgres.sh test go test -race ./...

lint:
	go vet ./...
	golangci-lint run
