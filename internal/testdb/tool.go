package testdb

import (
	"os"
	"testing"
)

// EnvAllTools is set in CI, which installs every tool that the suite runs.
const EnvAllTools = "BOOKING_TEST_ALL_TOOLS"

// NeedTool ends a test whose program, such as pgbouncer, could not be found. It
// fails in CI, and skips elsewhere: the suite asks for nothing but a PostgreSQL server.
func NeedTool(t testing.TB, notFound error) {
	t.Helper()
	switch {
	case notFound == nil:
	case os.Getenv(EnvAllTools) != "":
		t.Fatal(notFound)
	default:
		t.Skip(notFound)
	}
}
