.PHONY: demo serve test bench lint soak

demo:
	@sh scripts/with-postgres.sh DATABASE_URL go run ./examples/quickstart

serve:
	@sh scripts/with-postgres.sh DATABASE_URL go run ./examples/server $(ARGS)

# The two longest packages go first. The lint target vets.
test:
	@sh scripts/with-postgres.sh BOOKING_TEST_DATABASE_URL go test -race -vet=off . ./internal/proof ./...

bench:
	@go run ./internal/bench $(ARGS)

lint:
	go vet ./...
	golangci-lint run

soak:
	@BOOKING_SOAK=1 sh scripts/with-postgres.sh BOOKING_TEST_DATABASE_URL \
		go test -count=$(or $(COUNT),1) -p 1 -timeout 0 -v -run '$(or $(RUN),.)' . ./internal/proof
