// This program is built against a release, and keeps making every kind of call until
// its input ends. For each line of input it finishes another round on every
// connection, and prints "ok". It exits at the first wrong answer.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

const callers = 6

var ctx = context.Background()

func main() {
	var rounds [callers]atomic.Int64
	for i := range rounds {
		conn := must(pgx.Connect(ctx, os.Args[1]))
		s := booking.Store{MaxWait: time.Duration(i%2) * time.Minute}.For(fmt.Sprint("caller ", i))
		go func() {
			for ; ; rounds[i].Add(1) {
				round(conn, s, int(rounds[i].Load()))
			}
		}()
	}
	for input := bufio.NewScanner(os.Stdin); input.Scan(); fmt.Println("ok") {
		for i := range rounds {
			for begun := rounds[i].Load(); rounds[i].Load() < begun+2; {
				time.Sleep(time.Millisecond)
			}
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func expect(ok bool) {
	if !ok {
		log.Panic("a wrong answer")
	}
}

func refused[T any](_ T, err error) func(error) {
	return func(want error) {
		if !errors.Is(err, want) {
			log.Panicf("got %v, want %v", err, want)
		}
	}
}

func round(db *pgx.Conn, s booking.Store, n int) {
	hour := func(n, h int) booking.Range {
		start := time.Date(2100, 1, 1+n, h, 0, 0, 0, time.UTC)
		return booking.MustRange(start, start.Add(time.Hour))
	}
	none, v := booking.Details{}, booking.AnyVersion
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
	must(0, booking.RetryPolicy{Attempts: 1}.Do(ctx, db, func(tx pgx.Tx) error {
		x = must(s.BookLinked(ctx, tx, []string{"B", "A"}, hour(n, 1), none))
		refused(s.Book(ctx, tx, "A", hour(n, 1), none))(booking.ErrAlreadyBooked)
		return nil
	}))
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
