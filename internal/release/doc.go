// Package release holds what each release promised, and the tests that hold later
// releases to it: its exported API, and a database that it wrote. A program of the
// previous release also runs through an upgrade.
package release
