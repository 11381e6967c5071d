package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

// An audit compares what callers were told with what the table holds.
type audit struct {
	doubleBooked int // rows that overlap an earlier row of their room
	undersold    int // refusals of something that is still free at the end
	missing      int // rows promised to winners, less the rows that are there
}

func (b *bench) audit(ctx context.Context, at *site, period booking.Range, attempts []attempt) (audit, error) {
	booked, err := b.readHeap(ctx, at, period)
	if err != nil {
		return audit{}, err
	}
	var found audit
	for _, ranges := range booked {
		found.missing -= len(ranges)
		var busyUntil time.Time
		for _, r := range ranges {
			if r.Start().Before(busyUntil) {
				found.doubleBooked++
			}
			if r.End().After(busyUntil) {
				busyUntil = r.End()
			}
		}
	}
	// Nothing is cancelled, so what is free at the end was free all along.
	for _, a := range attempts {
		isFree := func(room string) bool { return !slices.ContainsFunc(booked[room], a.during.Overlaps) }
		isTaken := func(room string) bool { return !isFree(room) }
		switch {
		case !a.answered:
		case a.err == nil:
			found.missing += max(len(a.rooms), 1)
		case !errors.Is(a.err, errRefused):
		case a.rooms == nil && slices.ContainsFunc(at.rooms, isFree), a.rooms != nil && !slices.ContainsFunc(a.rooms, isTaken):
			found.undersold++
		}
	}
	return found, nil
}

// readHeap returns each room's bookings in a period, in order. It uses no index,
// as a check that did would share that index's faults.
func (b *bench) readHeap(ctx context.Context, at *site, period booking.Range) (map[string][]booking.Range, error) {
	starts, ends := "lower(during)", "upper(during)"
	if at.layout == libraryTables {
		starts, ends = "starts_at", "ends_at"
	}
	booked := map[string][]booking.Range{}
	err := pgx.BeginFunc(ctx, b.admin, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "set local enable_indexscan = off; set local enable_bitmapscan = off"); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, fmt.Sprintf(
			"select room, %[1]s, %[2]s from %[3]s.reservation_room where active and %[2]s > $1 and %[1]s < $2 order by 2",
			starts, ends, at.schema), period.Start(), period.End())
		var room string
		var start, end time.Time
		_, err := pgx.ForEachRow(rows, []any{&room, &start, &end}, func() error {
			booked[room] = append(booked[room], booking.MustRange(start, end))
			return nil
		})
		return err
	})
	return booked, err
}

// verdict says what is wrong with a run, if anything. Speed plays no part in it.
func verdict(results []result) error {
	var faults []error
	controlRan, controlCaught := false, false
	for _, r := range results {
		for _, e := range r.entries {
			for _, t := range e.trials {
				if e.strategy == naive {
					controlRan, controlCaught = true, controlCaught || t.doubleBooked > 0
				}
				if err := t.fault(); err != nil && e.isLibrary() {
					faults = append(faults, fmt.Errorf("%s: %s: %w", r.name, e.name, err))
				}
			}
		}
	}
	if controlRan && !controlCaught {
		faults = append(faults, errors.New("the naive control did not double-book, so this load is too light to prove anything"))
	}
	return errors.Join(faults...)
}

func (t trial) fault() error {
	switch {
	case t.doubleBooked > 0:
		return fmt.Errorf("%d double bookings", t.doubleBooked)
	case t.undersold > 0:
		return fmt.Errorf("undersold: %d refusals of a room that was free", t.undersold)
	case t.errors > 0:
		return fmt.Errorf("%d unexplained errors, the first: %w", t.errors, t.firstError)
	case t.missing != 0:
		return fmt.Errorf("the table has %+d rows against what the winners were promised", -t.missing)
	}
	return nil
}
