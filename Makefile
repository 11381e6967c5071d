.PHONY: demo serve test test-all stacks bench lint check-sql cover-sql soak

demo:
	@sh scripts/with-postgres.sh DATABASE_URL go run ./examples/quickstart

serve:
	@sh scripts/with-postgres.sh DATABASE_URL go run ./examples/server $(ARGS)

# All packages share one server. The longest go first, and the lint target vets. Builds that the tests start
# inherit GOFLAGS, and so use the same cache. Without GORACE, each test binary would sleep for a second as it exits.
test: SHORT = -short
test test-all:
	@GOFLAGS="$$GOFLAGS -race" GORACE=atexit_sleep_ms=0 sh scripts/with-postgres.sh BOOKING_TEST_DATABASE_URL \
		go run ./internal/pgserver/share go test $(SHORT) $(ARGS) -vet=off -parallel 4 ./internal/proof ./internal/release ./...

stacks:
	@sh scripts/with-postgres.sh BOOKING_TEST_DATABASE_URL go test -C internal/stacks -parallel 4 $(ARGS) .

bench:
	@go run ./internal/bench $(ARGS)

lint:
	go vet ./...
	golangci-lint run
	cd internal/stacks && go vet . && golangci-lint run

# These two need a server with the extension plpgsql_check.
check-sql:
	go test -count=1 ./internal/sqlcheck -plpgsql_check

cover-sql:
	go test -count=1 -v -run Coverage ./internal/sqlcheck -sqlcover

soak:
	@BOOKING_SOAK=1 sh scripts/with-postgres.sh BOOKING_TEST_DATABASE_URL \
		go test -count=$(or $(COUNT),1) -p 1 -timeout 0 -v -run '$(or $(RUN),.)' ./internal/suite/contention ./internal/suite/cost ./internal/proof
