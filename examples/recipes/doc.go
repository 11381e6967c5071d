// Package recipes has the manual's longer examples, one to a file, for you to copy. Each has
// checked output, and concurrency_test.go runs them with many callers at once.
package recipes
