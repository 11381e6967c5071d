package testdb

import "testing"

// Large skips a test whose point is its size when the run is short, as that of "make test" is. CI runs it.
func Large(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip(`it is large, so "make test-all" runs it`)
	}
}

// Sized picks a test's size for this run.
func Sized(short, full int) int {
	if testing.Short() {
		return short
	}
	return full
}
