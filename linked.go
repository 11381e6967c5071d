package booking

import (
	"context"
	"fmt"
	"slices"
)

// BookLinked is [Store.BookLinked] on the zero Store, which allows any rooms together.
func BookLinked(ctx context.Context, tx Querier, rooms []string, during Range, d Details) (Reservation, error) {
	return Store{}.BookLinked(ctx, tx, rooms, during, d)
}

// BookLinked is [Store.Book] for several rooms in one reservation: it takes all
// of them or none. Rooms that Store.Links does not allow give [ErrNotLinkable].
// Their order does not matter.
func (s Store) BookLinked(ctx context.Context, tx Querier, rooms []string, during Range, d Details) (Reservation, error) {
	rooms, err := s.linked("rooms", rooms)
	if err != nil {
		return Reservation{}, err
	}
	q, err := newRequest(rooms, during, d)
	if err != nil {
		return Reservation{}, err
	}
	return s.book(ctx, tx, "book_linked", q, arg("p_rooms", rooms))
}

// linked checks the rooms of one reservation, and returns them sorted.
func (s Store) linked(field string, rooms []string) ([]string, error) {
	rooms, err := sortedRooms(field, rooms, maxRooms)
	if err != nil {
		return nil, err
	}
	if len(rooms) > 1 && s.Links != nil && !s.Links(slices.Clone(rooms)) {
		return nil, fmt.Errorf("%w: %q", ErrNotLinkable, rooms)
	}
	return rooms, nil
}

// A LinkRule reports whether rooms may be booked together. It gets two or more
// different rooms, sorted.
type LinkRule func(rooms []string) bool

// Adjacent allows any unbroken stretch of a row of rooms. Adjacent("A", "B", "C")
// allows A+B, B+C and A+B+C, but not A+C.
func Adjacent(row ...string) LinkRule {
	row = slices.Clone(row)
	return func(rooms []string) bool {
		first, last := len(row), -1
		for _, room := range rooms {
			i := slices.Index(row, room)
			if i < 0 {
				return false
			}
			first, last = min(first, i), max(last, i)
		}
		return last-first+1 == len(rooms)
	}
}

// AnyOf allows rooms together if at least one of the rules does. With no rules, it allows no rooms together.
func AnyOf(rules ...LinkRule) LinkRule {
	rules = slices.Clone(rules)
	return func(rooms []string) bool {
		return slices.ContainsFunc(rules, func(rule LinkRule) bool { return rule == nil || rule(rooms) })
	}
}

// InRoomOrder calls write once for each different room, in the order in which this package takes rooms, and stops
// at the first error. Use it when one transaction books rooms in several calls. Transactions cannot deadlock over
// rooms if they all take them in this order, and take the ranges of each room from the earliest start to the
// latest.
func InRoomOrder(rooms []string, write func(room string) error) error {
	for _, room := range slices.Compact(slices.Sorted(slices.Values(rooms))) {
		if err := write(room); err != nil {
			return err
		}
	}
	return nil
}
