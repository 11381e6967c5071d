package ical

import (
	"context"
	"errors"
	"slices"

	"github.com/booking/booking"
)

// wants reports whether m's new time overlaps the time that other has now.
func (m match) wants(other match) bool { return m.During.Overlaps(other.stored.During) }

// move makes all the moves in one call if it can. Otherwise each group that shares
// time goes by itself, so that a refusal does not cost another look at all the rest.
func (s *syncer) move(ctx context.Context, moves []match) error {
	if refused, err := s.moveAll(ctx, moves); err != nil || refused < 0 {
		return err
	}
	for moves = slices.Clone(moves); len(moves) > 0; {
		var group []match
		group, moves = gather(moves, 0, func(member, m match) bool { return m.wants(member) || member.wants(m) })
		if err := s.moveGroup(ctx, group); err != nil {
			return err
		}
	}
	return nil
}

// moveGroup moves as many as it can together, and tries the others alone, which names their blockers.
func (s *syncer) moveGroup(ctx context.Context, group []match) error {
	var alone []match
	for len(group) > 1 {
		refused, err := s.moveAll(ctx, group)
		if err != nil {
			return err
		} else if refused < 0 {
			group = nil
			break
		}
		// That one stays where it is, and so do all that want its time, or theirs.
		var staying []match
		staying, group = gather(group, refused, func(member, m match) bool { return m.wants(member) })
		alone = append(alone, staying...)
	}
	for _, m := range append(group, alone...) {
		r, err := s.store.Move(ctx, s.tx, m.stored.ID, booking.AnyVersion, booking.Change{During: m.During})
		if err := s.record(&s.Moved, m.Event, r, err); err != nil {
			return err
		}
	}
	return nil
}

// moveAll returns the index of the move that clashes, or -1 if all have been made.
func (s *syncer) moveAll(ctx context.Context, moves []match) (refused int, err error) {
	relocations := make([]booking.Relocation, len(moves))
	for i, m := range moves {
		relocations[i] = booking.Relocation{ID: m.stored.ID, Version: booking.AnyVersion, To: booking.Change{During: m.During}}
	}
	moved, err := s.store.MoveAll(ctx, s.tx, relocations)
	var refusal *booking.RequestError
	if errors.As(err, &refusal) && errors.Is(err, booking.ErrAlreadyBooked) {
		return refusal.Index, nil
	}
	s.Moved = append(s.Moved, moved...)
	return -1, err
}

// gather takes the ith move out of a list, with all that join it, directly or through others.
func gather(moves []match, i int, joins func(member, m match) bool) (group, rest []match) {
	group = []match{moves[i]}
	rest = slices.Delete(moves, i, i+1)
	for next := 0; next < len(group); next++ {
		rest = slices.DeleteFunc(rest, func(m match) bool {
			joined := joins(group[next], m)
			if joined {
				group = append(group, m)
			}
			return joined
		})
	}
	return group, rest
}
