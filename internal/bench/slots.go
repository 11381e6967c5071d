package main

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
)

const slotLength = 15 * time.Minute

const (
	unitWithFreeSlots = `select array[room] from unit
		where pool = $1 and room not in (
			select room from slot where starts_at >= $2 and starts_at < $3 and reservation_id is not null)
		order by random() limit 1`

	// It locks the free slots in order, and books only if that is all of them, $5.
	takeSlots = `with locked as (
			select from slot where room = any ($1::text[]) and starts_at >= $2 and starts_at < $3 and reservation_id is null
			order by room, starts_at for update
		), r as (
			insert into reservation (during, title) select tstzrange($2, $3), $4
			where (select count(*) from locked) = $5 returning id, during
		), filled as (
			update slot set reservation_id = r.id from r where room = any ($1) and starts_at >= $2 and starts_at < $3
		)
		insert into reservation_room (reservation_id, room, during) select id, unnest($1), during from r
		returning reservation_id`
)

var errUnitLost = errors.New("a rival took the unit first")

var slots = &strategy{name: "slots", layout: slotTables, settings: planOnce,
	statements: []string{unitWithFreeSlots, takeSlots},
	book: func(ctx context.Context, c caller, q request) error {
		for {
			// Each try is a transaction, so that the locks of a lost one cannot upset the order.
			err := c.transact(ctx, pgx.ReadCommitted, q, func(tx pgx.Tx) error { return bookSlots(ctx, tx, q) })
			if !errors.Is(err, errUnitLost) {
				return err
			}
			c.tally.retries.Add(1)
		}
	}}

func bookSlots(ctx context.Context, tx pgx.Tx, q request) error {
	rooms, start, end := q.rooms, q.during.Start(), q.during.End()
	if rooms == nil {
		if err := tx.QueryRow(ctx, unitWithFreeSlots, poolName, start, end).Scan(&rooms); err != nil {
			return refusedIfNoRows(err)
		}
	}
	err := taken(tx.QueryRow(ctx, takeSlots, rooms, start, end, title, len(rooms)*int(q.during.Duration()/slotLength)))
	if q.rooms == nil && errors.Is(err, errRefused) {
		return errUnitLost
	}
	return err
}

// makeSlots makes a stretch of time's rows in advance. That is not timed.
func makeSlots(ctx context.Context, admin *pgxpool.Pool, s *site, within booking.Range) error {
	_, err := admin.Exec(ctx, `insert into `+s.schema+`.slot (room, starts_at)
		select room, t from generate_series($2::timestamptz, $3, $4::interval) t, unnest($1::text[]) room`,
		s.rooms, within.Start(), within.End().Add(-slotLength), slotLength)
	if err == nil {
		_, err = admin.Exec(ctx, "vacuum (analyze) "+s.schema+".slot")
	}
	return err
}
