package proof

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/booking/booking"
)

// A reply is what any call gave, or what the model says that it should give.
type reply struct {
	Reservations []booking.Reservation      `json:",omitempty"`
	Skipped      []booking.Clash            `json:",omitempty"`
	Free         map[string][]booking.Range `json:",omitempty"` // under "" for all rooms together
	Rooms        []string                   `json:",omitempty"`
	History      []booking.Entry            `json:",omitempty"`
	Left         []int                      `json:",omitempty"`
	Available    []bool                     `json:",omitempty"`
	Allotments   []booking.Allotment        `json:",omitempty"`
	Count        int                        `json:",omitempty"`
	Each         []reply                    `json:",omitempty"` // for each member of a set
	Err          error                      `json:"-"`
}

// These stand for the only kinds of ErrInvalid that a drawn call may get.
var (
	errOverlapsItself = errors.New("the series would overlap itself")
	errNotInSeries    = errors.New("not a date of a series")
	errDropsRooms     = errors.New("the move would drop rooms")
	errOutside        = errors.New("the instant is not inside the reservation")
	errKeyTwice       = errors.New("two requests of a cart have one key")
	errMakesNoSense   = errors.New("the change makes no sense with a stock, or without one")
)

func replyOf(all []booking.Reservation, err error) reply {
	var invalid *booking.InvalidError
	if member := new(booking.RequestError); errors.As(err, &member) {
		return refusedAt(member.Index, replyOf(nil, member.Err).Err)
	} else if errors.As(err, &invalid) {
		switch invalid.Field {
		case "dates", "SeriesChange":
			err = errOverlapsItself
		case "id":
			err = errNotInSeries
		case "at":
			err = errOutside
		case "Count":
			err = errDropsRooms
		case "IdempotencyKey":
			err = errKeyTwice
		case "Quantity", "Stock", "NoRooms", "what":
			err = errMakesNoSense
		}
	}
	return reply{Reservations: all, Err: err}
}

func replyOfOne(r booking.Reservation, err error) reply {
	if err != nil {
		return replyOf(nil, err)
	}
	return replyOf([]booking.Reservation{r}, nil)
}

func replyOfEach(each []reply) reply {
	all := reply{Each: each}
	for _, r := range each {
		all.Reservations = append(all.Reservations, r.Reservations...)
	}
	return all
}

// refusals are the answers that a valid call may get while it has no time limit.
var refusals = []error{
	booking.ErrAlreadyBooked, booking.ErrSoldOut, booking.ErrStaleVersion, booking.ErrNotFound,
	booking.ErrUnknownPool, booking.ErrHoldExpired, booking.ErrNotHeld, booking.ErrCancelled,
	booking.ErrKeyReused, booking.ErrNotLinkable, errOverlapsItself, errNotInSeries, errDropsRooms,
	booking.ErrUnknownStock, errMakesNoSense, errKeyTwice, errOutside,
}

func (r reply) refusal() error {
	if i := slices.IndexFunc(refusals, func(e error) bool { return errors.Is(r.Err, e) }); i >= 0 {
		return refusals[i]
	}
	return nil
}

func (r reply) failed() bool { return r.Err != nil && r.refusal() == nil }

func (r reply) replayed() bool { return len(r.Reservations) > 0 && r.Reservations[0].Replayed }

// dates counts the dates that a reply to BookSeries accounts for.
func (r reply) dates() int { return len(r.Reservations) + len(r.Skipped) }

// tookEffect reports whether a write changed something.
func (r reply) tookEffect() bool {
	return r.Err == nil && !r.replayed() && len(r.Reservations)+r.Count > 0
}

// matches compares every field, and the facts of a conflict or a stale version.
func (r reply) matches(want reply) bool {
	var gotMember, wantMember *booking.RequestError
	if errors.As(want.Err, &wantMember) {
		return errors.As(r.Err, &gotMember) && gotMember.Index == wantMember.Index &&
			reply{Err: gotMember.Err}.matches(reply{Err: wantMember.Err})
	}
	if r.Err != nil || want.Err != nil {
		// A stale version comes wrapped, to name its reservation.
		var stale *booking.StaleError
		return errors.Is(r.Err, want.Err) || reflect.DeepEqual(r.Err, want.Err) ||
			errors.As(r.Err, &stale) && reflect.DeepEqual(error(stale), want.Err)
	}
	sameRanges := len(r.Free) == len(want.Free)
	for room, ranges := range want.Free {
		got, ok := r.Free[room]
		sameRanges = sameRanges && ok && slices.Equal(got, ranges)
	}
	return sameRanges && r.Count == want.Count && slices.Equal(r.Left, want.Left) && slices.Equal(r.Allotments, want.Allotments) &&
		slices.Equal(r.Available, want.Available) && slices.Equal(r.Rooms, want.Rooms) && slices.Equal(r.Skipped, want.Skipped) &&
		slices.EqualFunc(r.Each, want.Each, reply.matches) && sameItems(r.Reservations, want.Reservations) && sameItems(r.History, want.History)
}

func sameItems[T any](a, b []T) bool { return len(a)+len(b) == 0 || reflect.DeepEqual(a, b) }

func (r reply) String() string {
	if r.Err != nil {
		var series *booking.SeriesError
		if errors.As(r.Err, &series) {
			return "clashes: " + asJSON(series.Clashes)
		}
		return r.Err.Error()
	}
	if r.Each != nil {
		return fmt.Sprint(r.Each)
	}
	return asJSON(r)
}

func asJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Errorf("cannot show a %T: %w", v, err))
	}
	return string(text)
}
