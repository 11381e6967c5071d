.PHONY: demo serve test bench lint check-sql cover-sql soak

demo:
	@sh scripts/with-postgres.sh DATABASE_URL go run ./examples/quickstart

serve:
	@sh scripts/with-postgres.sh DATABASE_URL go run ./examples/server $(ARGS)

# The longest package goes first. The lint target vets.
test:
	@sh scripts/with-postgres.sh BOOKING_TEST_DATABASE_URL go test -race -vet=off ./internal/proof ./...

bench:
	@go run ./internal/bench $(ARGS)

lint:
	go vet ./...
	golangci-lint run

# These two need a server with the extension plpgsql_check.
check-sql:
	go test -count=1 ./internal/sqlcheck -plpgsql_check

cover-sql:
	go test -count=1 -v -run Coverage ./internal/sqlcheck -sqlcover

soak:
	@BOOKING_SOAK=1 sh scripts/with-postgres.sh BOOKING_TEST_DATABASE_URL \
		go test -count=$(or $(COUNT),1) -p 1 -timeout 0 -v -run '$(or $(RUN),.)' ./internal/suite/contention ./internal/suite/cost ./internal/proof
