// Package adoption brings the library into an application that has meetings already, some of which overlap.
//
// The table meeting stays the application's record. Each meeting's time is guarded by reservations whose Ref is its ID.
// An old meeting that overlaps another gets what is free of its time, and a problem for a person to decide.
// One that the library refuses as invalid gets only a problem.
package adoption

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/schema"
)

// Migrations returns the SQL to add to the application's own migrations. The library's versions are pinned, so its tables never change under that step.
func Migrations() ([]string, error) {
	library, err := schema.SQL("", 1, 5)
	return []string{library, `
		alter table meeting add imported boolean not null default false, add problem text not null default '';
		create index on meeting (tenant, created_at, id) where not imported;
		create index on meeting (tenant, created_at, id) where problem <> ''`}, err
}

// Overlaps is the Problem of a meeting that does not have all of its time.
const Overlaps = "overlaps another meeting"

// Import books the old meetings, the oldest first, a thousand in each transaction. It can be stopped, repeated, or run twice at once.
func (o *Office) Import(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		err = o.locked(ctx, alone, func(tx pgx.Tx) error {
			meetings, err := o.meetings(ctx, tx, "not imported order by created_at, id limit 1000")
			if more = len(meetings) > 0; err != nil || !more {
				return err
			}
			return o.importBatch(ctx, tx, meetings)
		})
	}
	return err
}

func (o *Office) importBatch(ctx context.Context, tx pgx.Tx, meetings []Meeting) error {
	requests := make([]booking.Request, len(meetings))
	for i, m := range meetings {
		during, _ := booking.NewRange(m.Start, m.End) // a bad one is the zero Range, which BookEach refuses
		requests[i] = m.request(during)
	}
	results, err := o.store.BookEach(ctx, tx, requests)
	if err != nil {
		return err
	}
	// BookEach has given the time of a meeting that it refused to later ones. Those give it back, and then take their turns.
	var refused []booking.Request
	for i, q := range requests {
		if results[i].Err == nil && slices.ContainsFunc(refused, func(r booking.Request) bool { return r.Rooms[0] == q.Rooms[0] && r.During.Overlaps(q.During) }) {
			results[i].Err = cmp.Or(o.store.Delete(ctx, tx, results[i].Reservation.ID), booking.ErrAlreadyBooked)
		}
		if errors.Is(results[i].Err, booking.ErrAlreadyBooked) {
			refused = append(refused, q)
		}
	}
	marks := &pgx.Batch{}
	for i, result := range results {
		problem := ""
		switch {
		case errors.Is(result.Err, booking.ErrAlreadyBooked):
			problem, err = o.bookFreeParts(ctx, tx, meetings[i])
		case errors.Is(result.Err, booking.ErrInvalid):
			problem = result.Err.Error()
		default:
			err = result.Err
		}
		if err != nil {
			return err
		}
		marks.Queue("update meeting set imported = true, problem = $3 where tenant = $1 and id = $2", o.tenant, meetings[i].ID, problem)
	}
	return tx.SendBatch(ctx, marks).Close()
}

// bookFreeParts gives a meeting whatever is free of its time, so that nobody else can buy that. It returns the meeting's problem.
func (o *Office) bookFreeParts(ctx context.Context, tx pgx.Tx, m Meeting) (problem string, err error) {
	whole := booking.MustRange(m.Start, m.End)
	free, err := o.store.Free(ctx, tx, booking.Search{Rooms: []string{m.Room}, Within: whole})
	if err != nil {
		return "", err
	}
	for _, during := range free {
		if _, err := o.store.BookAll(ctx, tx, []booking.Request{m.request(during)}); err != nil {
			return "", err
		}
	}
	for r, err := range o.store.Reservations(ctx, tx, booking.Filter{Room: m.Room, Within: whole, Statuses: confirmed}) {
		if err != nil || r.Ref != fmt.Sprint(m.ID) {
			return Overlaps, err
		}
	}
	return "", nil
}

// passOn follows whatever frees time in a room. It offers that time to the meetings that have been short of it, before anybody else can buy it.
func (o *Office) passOn(ctx context.Context, tx pgx.Tx, freed Meeting) error {
	short, err := o.meetings(ctx, tx, "problem = $2 and room = $3 and starts_at < $5 and ends_at > $4 order by created_at, id",
		Overlaps, freed.Room, freed.Start, freed.End)
	for _, m := range short {
		if m.Problem, err = o.bookFreeParts(ctx, tx, m); err != nil {
			return err
		} else if _, err = tx.Exec(ctx, "update meeting set problem = $3 where tenant = $1 and id = $2", o.tenant, m.ID, m.Problem); err != nil {
			return err
		}
	}
	return err
}
