package ical

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/booking/booking"
)

// These are package booking's limits.
const (
	maxSet       = 1000
	maxTextBytes = 1000
	maxNameBytes = 200
)

const ownerPrefix = "ical:"

// A Source is one outside calendar's say over one room.
type Source struct {
	Name string // such as "airbnb"
	Room string
}

// Owner is the Owner of the source's reservations: "ical:" and its name. Leave those out of
// the feed that you give the same calendar, or its own blocks come back to it.
func (s Source) Owner() string { return ownerPrefix + s.Name }

// A Report is what [Sync] has done, and what it could not do.
type Report struct {
	Booked, Moved, Retitled, Cancelled []booking.Reservation
	Clashes                            []Clash
}

func (r Report) changes() int {
	return len(r.Booked) + len(r.Moved) + len(r.Retitled) + len(r.Cancelled)
}

// A Clash is an event whose time is taken, perhaps by another event of the same source. None of
// that time is booked for it. If it has a reservation already, that stays where it was.
type Clash struct {
	Event    Event
	Conflict booking.ConflictError
}

// Sync makes the source's reservations that overlap within match the events, which [Read] gave
// for the same window. It books new events, moves and retitles the reservation that has an
// event's Ref, and cancels those whose events have gone or are Free. It touches no other
// reservation, and changes nothing when it is run again.
//
// A clash is reported, and stops nothing else. Sync makes several calls, so run it in
// [booking.Retry], which also rolls it back after an error. Titles are cut to 1,000 bytes.
func Sync(ctx context.Context, tx booking.Querier, s booking.Store, from Source, within booking.Range, events []Event) (Report, error) {
	if err := checkSync(from, within, events); err != nil {
		return Report{}, err
	}
	run := &syncer{tx: tx, store: s, source: from, within: within}
	events = slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return e.Free })
	// One change can clear the way for another, and a clash can be with a Sync that ran beside this one.
	for pass := 1; ; pass++ {
		before := run.changes()
		if err := run.pass(ctx, events); err != nil {
			return Report{}, err
		} else if run.Clashes == nil || pass > 1 && run.changes() == before {
			return run.Report, nil
		}
	}
}

func checkSync(from Source, within booking.Range, events []Event) error {
	switch {
	case from.Name == "" || len(from.Owner()) > maxNameBytes || !isText(from.Name):
		return invalid("Name", fmt.Sprintf("is not text of 1 to %d bytes", maxNameBytes-len(ownerPrefix)))
	case from.Room == "":
		return invalid("Room", "has an empty name")
	case within.IsZero():
		return invalid("within", "is the zero Range")
	}
	seen := map[string]bool{}
	for _, e := range events {
		switch {
		case e.Ref == "" || len(e.Ref) > maxTextBytes || !isText(e.Ref):
			return invalid("events", fmt.Sprintf("has the Ref %.40q, which is not text of 1 to %d bytes", e.Ref, maxTextBytes))
		case seen[e.Ref]:
			return invalid("events", fmt.Sprintf("has the Ref %q twice", e.Ref))
		case e.During.IsZero() || !isText(e.Title):
			return invalid("events", fmt.Sprintf("has one, %q, with no range, or with a title that is not text", e.Ref))
		}
		seen[e.Ref] = true
	}
	return nil
}

type syncer struct {
	tx     booking.Querier
	store  booking.Store
	source Source
	within booking.Range
	Report
}

// A match is an event and the reservation that has its Ref.
type match struct {
	Event
	stored booking.Reservation
}

// pass cancels, then moves, then books, so that each step can have the time that the one before gave up.
func (s *syncer) pass(ctx context.Context, events []Event) error {
	s.Clashes = nil
	matches, fresh, gone, err := s.compare(ctx, events)
	if err != nil {
		return err
	}
	for _, r := range gone {
		if r, err = s.store.Cancel(ctx, s.tx, r.ID, booking.AnyVersion); err != nil {
			return err
		}
		s.Cancelled = append(s.Cancelled, r)
	}
	var moves []match
	for _, m := range matches {
		if title := cut(m.Title); title != m.stored.Title {
			r, err := s.store.Edit(ctx, s.tx, m.stored.ID, booking.AnyVersion, booking.Edits{Title: &title})
			if err != nil {
				return err
			}
			s.Retitled = append(s.Retitled, r)
		}
		if m.During != m.stored.During {
			moves = append(moves, m)
		}
	}
	for set := range slices.Chunk(moves, maxSet) {
		if err := s.move(ctx, set); err != nil {
			return err
		}
	}
	for set := range slices.Chunk(fresh, maxSet) {
		if err := s.book(ctx, set); err != nil {
			return err
		}
	}
	return nil
}

func cut(title string) string { return strings.ToValidUTF8(title[:min(len(title), maxTextBytes)], "") }

func (s *syncer) compare(ctx context.Context, events []Event) (matches []match, fresh []Event, gone []booking.Reservation, err error) {
	stored, err := s.list(ctx, booking.Filter{Within: s.within})
	if err != nil {
		return nil, nil, nil, err
	}
	byRef, kept := map[string]booking.Reservation{}, map[booking.ID]bool{}
	for _, r := range stored {
		byRef[r.Ref] = r
	}
	for _, e := range events {
		r, found := byRef[e.Ref]
		if !found && !e.During.Overlaps(s.within) {
			continue
		} else if !found { // it may have moved into the window
			outside, err := s.list(ctx, booking.Filter{Ref: e.Ref})
			if err != nil {
				return nil, nil, nil, err
			} else if len(outside) == 0 {
				fresh = append(fresh, e)
				continue
			}
			r = outside[len(outside)-1]
		}
		matches, kept[r.ID] = append(matches, match{Event: e, stored: r}), true
	}
	return matches, fresh, slices.DeleteFunc(stored, func(r booking.Reservation) bool { return kept[r.ID] }), nil
}

// list returns all the source's live reservations that match.
func (s *syncer) list(ctx context.Context, f booking.Filter) (all []booking.Reservation, err error) {
	f.Room, f.Owner, f.Statuses, f.Limit = s.source.Room, s.source.Owner(), []booking.Status{booking.Held, booking.Confirmed}, maxSet
	for {
		page, err := s.store.List(ctx, s.tx, f)
		if all, f.After = append(all, page.Reservations...), page.Next; err != nil || f.After == "" {
			return all, err
		}
	}
}

func (s *syncer) book(ctx context.Context, events []Event) error {
	requests := make([]booking.Request, len(events))
	for i, e := range events {
		requests[i] = booking.Request{
			Rooms: []string{s.source.Room}, During: e.During,
			Details: booking.Details{Title: cut(e.Title), Owner: s.source.Owner(), Ref: e.Ref},
		}
	}
	results, err := s.store.BookEach(ctx, s.tx, requests)
	for i := 0; i < len(results) && err == nil; i++ {
		err = s.record(&s.Booked, events[i], results[i].Reservation, results[i].Err)
	}
	return err
}

// record adds an answer to the report, and returns its error unless that is a clash.
func (s *syncer) record(done *[]booking.Reservation, e Event, r booking.Reservation, err error) error {
	var conflict *booking.ConflictError
	switch {
	case err == nil:
		*done = append(*done, r)
	case errors.As(err, &conflict):
		s.Clashes = append(s.Clashes, Clash{Event: e, Conflict: *conflict})
	default:
		return err
	}
	return nil
}
