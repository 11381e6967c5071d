// Package recipes has the manual's outbox worker and tracer, each with checked output, for you to copy.
package recipes
