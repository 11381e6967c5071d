package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

func rooms(db *pgx.Conn, s booking.Store, n int) {
	keyed := func(n int) (booking.Reservation, error) {
		return s.BookAny(ctx, db, booking.Choice{Among: []string{"K2", "K1"}}, hour(n, 0),
			booking.Details{IdempotencyKey: fmt.Sprint(n), Hold: time.Hour, Buffer: booking.Buffer{After: time.Minute}})
	}
	h := must(keyed(n))
	// Beside other callers a pick may pass over a better room, so no answer here depends on which it takes.
	expect(h.Status == booking.Held && slices.Contains([]string{"K2", "K1"}, h.Rooms[0]))
	expect(must(keyed(0)).Replayed && must(keyed(n/2)).Replayed)
	must(s.ExtendHold(ctx, db, h.ID, v, 2*time.Hour))
	must(s.Confirm(ctx, db, h.ID, v))
	refused(s.Release(ctx, db, h.ID))(booking.ErrNotHeld)

	var x booking.Reservation
	inTransaction(db, func(tx pgx.Tx) {
		x = must(s.BookLinked(ctx, tx, []string{"B", "A"}, hour(n, 1), none))
		refused(s.Book(ctx, tx, "A", hour(n, 1), none))(booking.ErrAlreadyBooked)
	})
	x = must(s.Move(ctx, db, x.ID, x.Version, booking.Change{During: hour(n, 2)}))
	refused(s.Cancel(ctx, db, x.ID, 1))(booking.ErrStaleVersion)
	must(s.Edit(ctx, db, x.ID, v, booking.Edits{Metadata: []byte(`{}`)}))
	expect(len(must(s.History(ctx, db, x.ID))) == 3 && must(s.Get(ctx, db, x.ID)).During == hour(n, 2))

	must(0, s.DefinePool(ctx, db, "P", []string{"A", "C"}))
	y := must(s.BookAny(ctx, db, booking.Choice{Pool: "P"}, hour(n, 2), none))
	refused(s.BookAny(ctx, db, booking.Choice{Pool: "P"}, hour(n, 2), none))(booking.ErrSoldOut)
	_, y, err := s.Swap(ctx, db, booking.TradeRooms, x.ID, v, y.ID, v)
	expect(len(must(y, err).Rooms) == 2)
	picked := must(s.Move(ctx, db, x.ID, v, booking.Change{During: hour(n, 3), From: booking.Choice{Pool: "P"}})).Rooms
	search := booking.Search{Pool: "P", Within: hour(n, 3)}
	others := must(s.FreeRooms(ctx, db, search))
	expect(len(must(s.Free(ctx, db, search))) == 0 && len(others) == 1 && others[0] != picked[0])
	expect(len(must(s.FreeByRoom(ctx, db, search))[others[0]]) == 1)
	expect(len(must(s.List(ctx, db, booking.Filter{Room: picked[0], Within: hour(n, 3)})).Reservations) == 1)

	series := must(s.BookSeries(ctx, db, picked, []booking.Range{hour(n, 3), hour(n, 5), hour(n, 7)}, booking.SkipClashes, none))
	expect(len(series.Skipped) == 1 && series.Dates[1].During == hour(n, 7) && series.Dates[1].Series == series.ID)
	must(s.MoveSeries(ctx, db, series.Dates[0].ID, v, booking.SeriesChange{Shift: 2 * time.Hour}))
	expect(len(must(s.CancelSeries(ctx, db, series.Dates[0].ID, v))) == 2)

	must(s.ConfirmLate(ctx, db, must(s.Book(ctx, db, "L", hour(n, 1), booking.Details{Hold: time.Microsecond})).ID, v))
	must(s.Cancel(ctx, db, y.ID, v))
	must(s.Reap(ctx, db, 10))
	must(s.Purge(ctx, db, time.Now().Add(time.Hour), 10))
	expect(must(s.CheckDrift(ctx, db)) == 0 && len(must(s.RepairDrift(ctx, db))) == 0 && must(s.Verify(ctx, db)).OK())
}
