// Package release holds what each release promised, and the tests that hold later
// releases to it: its exported API, its SQL, and a database that it wrote.
package release
