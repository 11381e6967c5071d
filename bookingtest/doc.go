// Package bookingtest gives a test its own migrated PostgreSQL database in one
// call:
//
//	func TestCheckout(t *testing.T) {
//		t.Parallel()
//		pool := bookingtest.NewPool(t)
//		// ... run the code under test ...
//		bookingtest.AssertInvariants(t, pool, booking.Store{})
//	}
//
// Each database is cloned from a template and dropped when its test ends. Tests
// may run in parallel, packages may share a server, and no TestMain is needed.
//
// # The server
//
// The first call in a test binary uses the first of these that is available:
//
//  1. The server at BOOKING_TEST_DATABASE_URL, a postgres:// URL whose role may
//     create databases.
//  2. Docker, through testcontainers. BOOKING_TEST_IMAGE names the image; the
//     default is postgres:18-alpine. Docker contexts are not read, so Colima, Rancher
//     Desktop and Podman need DOCKER_HOST and TESTCONTAINERS_DOCKER_SOCKET_OVERRIDE.
//  3. Installed binaries of PostgreSQL 15 or later, on PATH or where installers put
//     them, run as a throwaway cluster on loopback. BOOKING_TEST_PG_BIN names
//     their directory, and when it is set Docker is not tried.
//
// With none of them the test fails; it is never skipped. A throwaway cluster
// and its files are removed when the test binary ends, even by a panic, a
// timeout or SIGKILL.
package bookingtest
