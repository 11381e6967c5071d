package booking

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/booking/booking/internal/wire"
)

// OnClash says what [Store.BookSeries] does when some dates are taken.
type OnClash int

// The ways to treat a clash.
const (
	AllOrNothing OnClash = iota // book no date, and list the clashes in a *SeriesError
	SkipClashes                 // book the free dates, and list the others in Skipped
)

// A Series is the outcome of [Store.BookSeries].
type Series struct {
	ID       SeriesID      `json:"id"`
	Dates    []Reservation `json:"dates"` // in order of time
	Skipped  []Clash       `json:"skipped,omitempty"`
	Replayed bool          `json:"replayed,omitempty"` // the call was a repeat; Dates are as they now stand, even if ended
}

// A Clash is a date of a series that is taken, with the first conflict on that date.
type Clash struct {
	Date     Range         `json:"date"`
	Conflict ConflictError `json:"conflict"`
}

// A SeriesError lists every date that stopped a series from being booked or
// moved. It matches [ErrAlreadyBooked], and the first clash's [*ConflictError].
type SeriesError struct {
	Clashes []Clash
}

func (e *SeriesError) Error() string {
	if len(e.Clashes) < 2 {
		return e.Unwrap().Error()
	}
	return e.Unwrap().Error() + "; " + strconv.Itoa(len(e.Clashes)) + " dates of the series clash"
}

// Unwrap returns the first clash's conflict.
func (e *SeriesError) Unwrap() error {
	if len(e.Clashes) == 0 {
		return ErrAlreadyBooked
	}
	return &e.Clashes[0].Conflict
}

type wireSeries struct {
	Dates   []wire.Reservation `json:"dates"`
	Skipped []wire.Clash       `json:"skipped"`
}

// BookSeries books the rooms on each of up to 1,000 dates, which can come from a Rule of package calendar. Each
// date becomes an ordinary reservation with the details d, and can be moved, confirmed or cancelled alone.
//
// Dates that overlap each other, counting their buffers, give [ErrInvalid]. If every date is taken, the error is a
// [*SeriesError], even with SkipClashes.
//
// On rare occasions it gives [ErrDeadlock], when a MoveAll, MoveSeries or Swap runs in the same rooms at the same
// time.
func (s Store) BookSeries(ctx context.Context, tx Querier, rooms []string, dates []Range, on OnClash, d Details) (Series, error) {
	rooms, err := s.linked("rooms", rooms)
	switch {
	case err != nil:
	case len(dates) == 0 || len(dates) > maxBatch:
		err = invalid("dates", "must number from 1 to "+strconv.Itoa(maxBatch))
	case slices.Contains(dates, Range{}):
		err = invalid("dates", "has the zero Range")
	case on != AllOrNothing && on != SkipClashes:
		err = invalid("on", "is neither AllOrNothing nor SkipClashes")
	}
	details, detailsErr := d.checked()
	if err = cmp.Or(err, detailsErr); err != nil {
		return Series{}, err
	}
	if err := checkSetBytes("dates", len(dates)*(len(details.Metadata)+len(wire.JSON(details.RoomBuffers)))); err != nil { // each date gets a copy
		return Series{}, err
	}
	q := wire.Request{Rooms: rooms, Dates: convert(dates, Range.wire), SkipClashes: on == SkipClashes, Details: details}
	slices.SortFunc(q.Dates, func(a, b wire.Range) int { return cmp.Compare(a[0], b[0]) })

	w, err := write[wireSeries](ctx, s, tx, "book_series",
		append(rangesArgs(q.Dates), arg("p_rooms", rooms), arg("p_skip_clashes", q.SkipClashes), detailsArg(q.Sealed().Details))...)
	if err != nil {
		return Series{}, err
	}
	booked := convert(w.Dates, func(date wire.Reservation) Reservation { return fromWire(q.Complete(s.tenant, date)) })
	return Series{ID: booked[0].Series, Dates: booked, Skipped: convert(w.Skipped, toClash), Replayed: booked[0].Replayed}, nil
}

// CancelSeries cancels "this and following": the reservation id, and every date of its series that now starts at
// the same time or later. That includes dates in the past, and expired holds. It returns the dates that it
// cancelled, in order. The version v is checked against the reservation id only.
func (s Store) CancelSeries(ctx context.Context, tx Querier, id ID, v Version) ([]Reservation, error) {
	return toReservations(change[[]wire.Reservation](ctx, s, tx, "cancel_series", id, v))
}

// A SeriesChange says how the dates of a series move. A field that is left zero keeps what each date has. At least
// one of Shift, Length and Rooms must be set.
type SeriesChange struct {
	// Shift is added to each date's start. It may be negative.
	Shift time.Duration

	// Zone, an IANA zone such as Europe/Berlin, makes Shift a change of local time. A Shift of 24 hours then turns
	// 09:00 on Saturday into 09:00 on Sunday, even if the clocks change in between. A Shift of a day or more needs
	// a Zone. To shift by elapsed time, use time.UTC.
	Zone *time.Location

	Length time.Duration // each date's new length
	Rooms  []string      // each date's new rooms; Store.Links must allow them together
}

// MoveSeries moves the reservation id and the following dates of its series, as [Store.CancelSeries] defines them.
// It moves all of them or none, except that expired holds stay as they are. A date may move into time that it, or
// another of the moving dates, had before.
//
// If some of the new times are taken, a [*SeriesError] lists them. If there is no live date to move, the error is
// [ErrCancelled]. Like [Store.MoveAll], it can on rare occasions give [ErrDeadlock].
func (s Store) MoveSeries(ctx context.Context, tx Querier, id ID, v Version, to SeriesChange) ([]Reservation, error) {
	zone := to.Zone.String()
	var err error
	switch {
	case zone != "UTC" && !strings.Contains(zone, "/"):
		// PostgreSQL would read "CET" as an abbreviation, without summer time.
		err = invalid("Zone", "has no name of the form Area/Location")
	case to.Zone == nil && to.Shift.Abs() >= 24*time.Hour:
		err = invalid("Zone", "is not set, and a Shift of a day or more may cross a change of the clocks; give the series' zone, or time.UTC for elapsed time")
	case to.Rooms != nil:
		to.Rooms, err = s.linked("Rooms", to.Rooms)
	case to.Shift == 0 && to.Length == 0:
		err = invalid("SeriesChange", "sets none of Shift, Length and Rooms")
	}
	if err = cmp.Or(err, checkText("Zone", zone, maxNameBytes), checkNotNegative("Length", to.Length)); err != nil {
		return nil, err
	}
	return toReservations(change[[]wire.Reservation](ctx, s, tx, "move_series", id, v,
		arg("p_shift", wire.Micros(to.Shift)), arg("p_zone", zone), arg("p_length", nullIfZero(wire.Micros(to.Length))), arg("p_rooms", to.Rooms)))
}
