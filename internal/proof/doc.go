// Package proof holds the tests that docs/correctness.md describes. They know
// package booking only by its public API.
//
// Every test draws its calls from the table kinds, in ops_test.go. To cover a
// new operation, add a row there and a method to the model in model_test.go.
package proof
