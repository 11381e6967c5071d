package ical

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/booking/booking"
)

// A syncer makes the changes of one call of Sync, and keeps its entries and its Report up to date.
type syncer struct {
	link
	since      int64 // it reads and adopts what ends after this
	comparison comparison
	report     Report
}

// isLoss reports whether a call was refused for lack of room, which another plan can allow for.
func isLoss(err error) bool {
	return errors.Is(err, booking.ErrAlreadyBooked) || errors.Is(err, booking.ErrSoldOut)
}

// apply cancels, then moves, then books, so that each step can have the time that the one before gave up. It stops at a loss.
func (s *syncer) apply(ctx context.Context, p plan) error {
	if err := s.cancel(ctx, p.cancel); err != nil {
		return err
	}
	for set := range slices.Chunk(leadersFirst(p.move), maxSet) {
		if err := s.move(ctx, set); err != nil {
			return err
		}
	}
	return s.book(ctx, p.book)
}

func (s *syncer) cancel(ctx context.Context, parts []*part) error {
	for set := range slices.Chunk(parts, maxSet) {
		cancelled, err := s.store.CancelAll(ctx, s.tx, each(set, func(p *part) booking.ID { return p.ID }))
		if err != nil {
			return err
		}
		for i, r := range cancelled {
			set[i].Reservation, set[i].dropped = r, true
		}
		s.report.Cancelled = append(s.report.Cancelled, cancelled...)
	}
	return nil
}

func (s *syncer) retitle(ctx context.Context, e *entry) error {
	for _, p := range e.retitled() {
		r, err := s.store.Edit(ctx, s.tx, p.ID, p.Version, booking.Edits{Title: new(e.title())})
		if err != nil {
			return err
		}
		p.Reservation, s.report.Retitled = r, append(s.report.Retitled, r)
	}
	return nil
}

// move makes the moves together, so that they can trade places. A loss counts against the part that was refused.
func (s *syncer) move(ctx context.Context, set []*piece) error {
	moved, err := s.store.MoveAll(ctx, s.tx, each(set, s.relocation))
	var refusal *booking.RequestError
	if isLoss(err) && errors.As(err, &refusal) {
		refused := set[refusal.Index]
		if len(set) > 1 && refused.part.during().contains(refused.during) { // it only shrinks, so another is to blame
			return cmp.Or(s.move(ctx, []*piece{refused}), err)
		}
		refused.part.refusals++
	}
	for i, r := range moved {
		set[i].part.Reservation = r
	}
	s.report.Moved = append(s.report.Moved, moved...)
	return err
}

func (s *syncer) relocation(p *piece) booking.Relocation {
	to := booking.Change{During: p.during.toRange()}
	if p.part.goesBack(spans{p.during}) {
		to.Stock, to.Rooms, to.NoRooms, to.Buffer = s.source.Stock, s.source.rooms(), s.source.Room == "", &booking.Buffer{}
	}
	return booking.Relocation{ID: p.part.ID, Version: p.part.Version, To: to}
}

// leadersFirst orders moves so that, if they take several calls, each of a row of neighbours finds its
// new time given up: first those that go later, from the last, and then the others, from the first.
func leadersFirst(moves []*piece) []*piece {
	if len(moves) <= maxSet {
		return moves
	}
	var later, others []*piece
	for _, m := range slices.SortedStableFunc(slices.Values(moves), func(a, b *piece) int { return cmp.Compare(a.during.start(), b.during.start()) }) {
		if m.during.start() > m.part.during().start() {
			later = append(later, m)
		} else {
			others = append(others, m)
		}
	}
	slices.Reverse(later)
	return append(later, others...)
}

// book books all that it can, and returns the last loss.
func (s *syncer) book(ctx context.Context, pieces []*piece) (loss error) {
	for set := range slices.Chunk(pieces, maxSet) {
		results, err := s.store.BookEach(ctx, s.tx, each(set, func(p *piece) booking.Request {
			return booking.Request{
				Rooms: s.source.rooms(), Stock: s.source.Stock, During: p.during.toRange(),
				Details: booking.Details{Title: p.of.title(), Owner: s.source.Owner(), Ref: p.of.ref},
			}
		}))
		if err != nil {
			return err
		}
		for i, result := range results {
			switch {
			case result.Err == nil:
				set[i].of.parts = append(set[i].of.parts, &part{Reservation: result.Reservation})
				s.report.Booked = append(s.report.Booked, result.Reservation)
			case isLoss(result.Err):
				loss = result.Err
			default:
				return result.Err
			}
		}
	}
	return loss
}
