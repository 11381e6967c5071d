name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: PostgreSQL ${{ matrix.postgres }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        postgres: [15, 16, 17, 18]
    env:
      # With no URL and no BOOKING_TEST_PG_BIN, the tests start this image through testcontainers.
      BOOKING_TEST_IMAGE: postgres:${{ matrix.postgres }}-alpine
      BOOKING_TEST_ALL_TOOLS: "1"
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # a test builds the last release
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - name: Install psql and pg_dump of the server's version, and binaries for the crash tests
        env:
          MAJOR: ${{ matrix.postgres }}
        run: |
          sudo /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y
          sudo apt-get install -y "postgresql-$MAJOR" pgbouncer
          echo "/usr/lib/postgresql/$MAJOR/bin" >> "$GITHUB_PATH"
      - name: Let Chromium start its sandbox
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-all stacks

  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # go get cannot read a shallow clone
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
      - run: make lint
      - run: sudo apt-get update && sudo apt-get install -y postgresql-16 postgresql-16-plpgsql-check
      - run: BOOKING_TEST_PG_BIN=/usr/lib/postgresql/16/bin make check-sql
      - run: scripts/check-api.sh
      - run: scripts/check-install.sh
