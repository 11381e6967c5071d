// Package calendar turns local time into the ranges that package booking takes.
// It needs no database, and never reads the clock or the process's zone.
//
//   - A [Rule], such as "Tuesdays at 09:00 in Berlin", gives the dates for
//     [booking.Store.BookSeries].
//   - [Hours] are opening hours, by the week and for single dates. With the result
//     of [booking.Store.Free] they give the slots to offer.
//   - [Resolve] gives the instant of one [Date] and [TimeOfDay].
//
// # When the clocks change
//
// A local time that the clocks skip is moved forward by the length of the gap. A
// local time that occurs twice means its first occurrence. [time.Date] promises
// neither. If a zone left out a whole date, as Pacific/Apia left out 2011-12-30,
// rules and opening hours skip that date, as they skip 31 April.
//
// Lengths are elapsed time: an hour's meeting lasts an hour on any night. Whole days
// follow the clocks, and so can have 23 or 25 hours.
//
// # Errors
//
// Bad input, and input past a limit, gives a [*booking.InvalidError] that names
// the field and matches [booking.ErrInvalid].
package calendar

import "github.com/booking/booking"

func invalid(field, reason string) error { return &booking.InvalidError{Field: field, Reason: reason} }
