package ical

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/querier"
)

// These are package booking's limits.
const (
	maxSet       = 1000
	maxTextBytes = 1000
	maxNameBytes = 200
)

// A Report is what [Sync] has done, and what it has not.
type Report struct {
	Booked, Moved, Retitled, Cancelled []booking.Reservation // Cancelled also has parts that were joined to another

	// The rest are reported by every Sync for as long as they last.
	Clashes    []Clash
	Missing    []booking.Reservation // kept, though their events have gone, until the source's Grace is over
	Overridden []booking.Reservation // left as the host has changed them: cancelled, or with another time, place, owner or title
}

// A Clash is an event some of whose time is taken, perhaps by another event of the same
// source. The rest of its time is booked for it.
type Clash struct {
	Event Event // with check-in times, if the source has those

	// Conflict is the first thing in its way. If a stock is sold out, it has only that time.
	Conflict booking.ConflictError
}

// Sync applies to the source's reservations what has changed in its feed since the last Sync, and nothing else. The events are
// those that [Read] gave for within, or for a wider window. Run again with the same events, it changes nothing.
//
//   - A new event is booked, whatever the allotments say. If some of its time is taken, it gets the rest, and is
//     reported as a clash until a later Sync finds that time free.
//   - If an event's start or end has moved, that end of its reservation moves. The reservation keeps its ID.
//   - If an event has gone, its reservations are cancelled, wherever they now are. But a stay, which is an event of twelve
//     hours or more, is first kept for the source's Grace. So is any event, if half or more have gone at once. In a room,
//     an event is not kept if the feed has given some of its time to another.
//   - What the host has changed stays: a reservation that was extended, moved, split, edited, cancelled or deleted.
//   - A new UID is a new guest. The exceptions are an event that continues a stay that has begun, and a feed that has changed
//     all its UIDs. Those events keep their reservations. The rules are in docs/ical.md.
//   - What has ended is never cancelled or shortened.
//
// Sync makes several calls, so it needs a transaction, and gives [booking.ErrInvalid] on any other Querier. Run it in
// [booking.Retry], which also rolls it back after an error. Syncs of one source take turns. Titles are cut to 1,000 bytes.
func Sync(ctx context.Context, tx booking.Querier, s booking.Store, from Source, within booking.Range, events []Event) (Report, error) {
	entries, err := newEntries(from, within, events)
	if err != nil {
		return Report{}, err
	} else if !querier.InTransaction(tx) {
		return Report{}, invalid("tx", "is not known to be a transaction, and without one others could buy what Sync frees between its calls; "+
			"pass a pgx.Tx, as booking.Retry gives, or FromSQL of a *sql.Tx")
	}
	s.IgnoreAllotments = true // the site has sold the stay already
	run := &syncer{link: link{tx: tx, store: s, source: from}}
	if entries, err = run.begin(ctx, within, entries); err != nil {
		return Report{}, err
	}
	unsettled := slices.DeleteFunc(slices.Clone(entries), (*entry).isSettled)
	if err := run.lock(ctx, unsettled); err != nil {
		return Report{}, err
	}
	for _, e := range withFate(entries, busy, missing) {
		e.want = run.comparison.wanted(e)
		e.had = e.want.within(e.has())
	}
	if err := run.change(ctx, unsettled); err != nil {
		return Report{}, err
	}
	run.report.Missing = inOrder(each(withFate(entries, missing), (*entry).liveParts))
	run.report.Overridden = inOrder(each(withFate(entries, busy), run.comparison.overridden))
	return run.report, nil
}

// inOrder returns the reservations of several events, by start and then by ID.
func inOrder(parts [][]*part) (all []booking.Reservation) {
	for _, p := range slices.Concat(parts...) {
		all = append(all, p.Reservation)
	}
	slices.SortFunc(all, func(a, b booking.Reservation) int {
		return cmp.Or(a.During.Start().Compare(b.During.Start()), cmp.Compare(a.ID, b.ID))
	})
	return all
}

// newEntries checks the input, and returns an entry for each event.
func newEntries(from Source, within booking.Range, events []Event) ([]*entry, error) {
	if err := cmp.Or(from.check(), checkWindow(within)); err != nil {
		return nil, err
	}
	entries, seen := make([]*entry, len(events)), map[string]bool{}
	for i, e := range events {
		switch {
		case e.Ref == "" || len(e.Ref) > maxTextBytes || !isText(e.Ref):
			return nil, invalid("events", fmt.Sprintf("has the Ref %.40q, which is not text of 1 to %d bytes", e.Ref, maxTextBytes))
		case seen[e.Ref]:
			return nil, invalid("events", fmt.Sprintf("has the Ref %q twice", e.Ref))
		case e.During.IsZero() || !isText(e.Title):
			return nil, invalid("events", fmt.Sprintf("has one, %q, with no range, or with a title that is not text", e.Ref))
		}
		stay, err := from.stay(e)
		if err != nil {
			return nil, err
		}
		entries[i], seen[e.Ref] = &entry{ref: e.Ref, event: &stay}, true
	}
	return entries, nil
}

func withFate(entries []*entry, fates ...fate) []*entry {
	return only(entries, func(e *entry) bool { return slices.Contains(fates, e.fate) })
}

func refOf(e *entry) string  { return e.ref }
func isStored(e *entry) bool { return e.last != nil }

// begin takes the source's turn. It returns the entries, and one more for each stored event that the feed lacks, all with their fates.
func (s *syncer) begin(ctx context.Context, within booking.Range, entries []*entry) ([]*entry, error) {
	read := func(since int64) (syncStart, error) {
		s.since = since
		return call[syncStart](ctx, s.link, "begin_sync", input{Since: since, Refs: each(entries, refOf)})
	}
	start, err := read(spanOf(within).start())
	if since := s.sinceForAdoption(within, entries, start.Events); err == nil && since < s.since {
		start, err = read(since)
	}
	if err != nil {
		return nil, err
	}
	s.comparison = comparison{source: s.source, window: spanOf(within), now: start.Now, purgedUntil: *cmp.Or(start.PurgedUntil, new(allTime.start()))}
	stored := each(start.Events, func(event storedEvent) *entry { return (&entry{ref: event.Ref}).load(event) })
	entries = s.comparison.identify(only(stored, isStored), entries)
	s.comparison.decide(entries)
	return entries, nil
}

// sinceForAdoption reaches back to the start of each event that is new and began before the window, as the source may have to adopt parts of it
// that have ended. Doing that for every event would make each Sync read the source's history for as long as one long event lasts.
func (s *syncer) sinceForAdoption(within booking.Range, entries []*entry, stored []storedEvent) int64 {
	since, remembered := s.since, map[string]bool{}
	for _, event := range stored {
		if event.Record != nil {
			remembered[cmp.Or(event.Record.FeedRef, event.Ref)] = true
		}
	}
	for _, e := range entries {
		if !remembered[e.ref] && !e.event.Free && e.event.During.Overlaps(within) {
			since = min(since, e.during().start())
		}
	}
	return since
}

// lock keeps the host from changing the reservations of some events, and reads them again in case the host has just done so.
func (s *syncer) lock(ctx context.Context, entries []*entry) error {
	stored := only(entries, isStored)
	if len(stored) == 0 {
		return nil
	}
	events, err := call[[]storedEvent](ctx, s.link, "lock_sync", input{Since: s.since, Refs: each(stored, refOf)})
	fresh := make(map[string]storedEvent, len(events))
	for _, event := range events {
		fresh[event.Ref] = event
	}
	for _, e := range stored {
		e.load(fresh[e.ref])
	}
	return err
}

// change makes the changes for some locked events, and remembers them.
func (s *syncer) change(ctx context.Context, entries []*entry) error {
	if len(entries) == 0 {
		return nil
	}
	if err := s.cancel(ctx, slices.Concat(each(withFate(entries, gone), s.comparison.doomed)...)); err != nil {
		return err
	}
	for _, e := range withFate(entries, busy) {
		if err := s.retitle(ctx, e); err != nil {
			return err
		}
	}
	if err := s.place(ctx, slices.Concat(withFate(entries, busy), withFate(entries, missing))); err != nil {
		return err
	}
	records := make(map[string]*record, len(entries))
	for _, e := range entries {
		records[e.ref] = s.comparison.remember(e)
	}
	_, err := call[struct{}](ctx, s.link, "save_sync", input{Records: records})
	return err
}

// place plans and applies until a plan has nothing left to do. Another is needed after a lost race, or an obstacle.
func (s *syncer) place(ctx context.Context, entries []*entry) error {
	// Each part can be refused a few times, and others may win a few races.
	maxLosses := 10 + stuck*len(slices.Concat(each(entries, (*entry).liveParts)...))
	for losses := 0; ; {
		var o occupancy
		if lacking := union(slices.Concat(each(entries, (*entry).lacks)...)...); lacking != nil {
			var err error
			if o, err = call[occupancy](ctx, s.link, "occupancy", input{During: lacking.hull()}); err != nil {
				return err
			}
		}
		p := s.comparison.plan(entries, o)
		if len(p.cancel)+len(p.move)+len(p.book) == 0 {
			s.reportClashes(entries, o)
			return nil
		}
		if err := s.apply(ctx, p); isLoss(err) && losses < maxLosses {
			losses++
		} else if err != nil {
			return err
		}
	}
}

func (s *syncer) reportClashes(entries []*entry, o occupancy) {
	for _, e := range entries {
		gaps := e.lacks()
		for _, p := range e.liveParts() { // its own buffers are no clash
			if s.source.takes(p.Reservation) {
				gaps = gaps.minus(spans{{p.during().start() - p.Buffer.Before.Microseconds(), p.during().end() + p.Buffer.After.Microseconds()}})
			}
		}
		if gaps == nil {
			continue
		}
		conflict := booking.ConflictError{During: gaps[0].toRange()}
		if s.source.Room != "" {
			i, _ := slices.BinarySearchFunc(o.Taken, gaps[0].start()+1, func(u usage, at int64) int { return cmp.Compare(u.During.end(), at) })
			conflict = booking.ConflictError{Room: s.source.Room, During: o.Taken[i].During.toRange(), With: o.Taken[i].ID}
		}
		s.report.Clashes = append(s.report.Clashes, Clash{Event: *e.event, Conflict: conflict})
	}
}
