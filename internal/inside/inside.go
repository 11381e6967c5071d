// Package inside lets package ical call the schema's functions for calendars, which are no part of the public API.
//
// Package booking registers the means when it starts. It imports this package, so its types are parameters here.
package inside

import (
	"context"
	"encoding/json"

	"github.com/booking/booking/internal/querier"
	"github.com/booking/booking/internal/wire"
)

// Access is what package booking lends.
type Access[Store, Reservation any] struct {
	// Call runs a function for the Store's tenant, and gives its value, or its refusal as an error.
	// A function that writes must be called in a transaction, as an unknown commit is not reported.
	Call func(ctx context.Context, s Store, tx querier.Querier, function string, input json.RawMessage) (json.RawMessage, error)

	// Reservation converts one from the form that the schema's functions give.
	Reservation func(wire.Reservation) Reservation
}

var registered any // an Access, whose type cannot be named here

// Register is for package booking.
func Register[Store, Reservation any](a Access[Store, Reservation]) { registered = a }

// Get returns what package booking has registered.
func Get[Store, Reservation any]() Access[Store, Reservation] {
	return registered.(Access[Store, Reservation])
}
