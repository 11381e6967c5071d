// Package release holds what each release promised, and the tests that hold later
// releases to it: its exported API, its SQL, a database that it wrote, and a program
// of its own that runs through an upgrade.
package release
