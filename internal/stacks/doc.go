// Package stacks tests the library on the drivers, poolers and tools that the manual names. It has only tests.
// They take their cases from docs/stacks.md, so that the page cannot say more than they show.
package stacks
