package release

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/schema"
)

// Add to this file and change nothing in it: old dumps were filled by it.

var (
	filledAt = time.Date(2027, 6, 1, 9, 0, 0, 0, time.UTC)
	dumpedAt = filledAt.Add(time.Hour)

	full = booking.Details{
		Title: "Café \"planning\"", Owner: "user/1", Metadata: json.RawMessage(`{"b": [1.0], "a": "\n"}`), IdempotencyKey: "full",
		Buffer: booking.Buffer{After: 36 * time.Hour}, RoomBuffers: map[string]booking.Buffer{"B": {Before: time.Minute}},
	}
	weekly   = []booking.Range{day(7), day(14), day(21)}
	inSeries = booking.Details{IdempotencyKey: "series"}
	pool     = booking.Choice{Pool: "double"}
)

func day(n int) booking.Range {
	start := time.Date(2027, 6, n, 10, 0, 0, 1000, time.UTC)
	return booking.MustRange(start, start.Add(time.Hour))
}

// stores returns a Store for each tenant, with the clock stopped.
func stores(now time.Time) []booking.Store {
	s := booking.Store{Now: func() time.Time { return now }}
	return []booking.Store{s, s.For("tenant")}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fill stores every kind of reservation, and every event, for each tenant.
func fill(t *testing.T, db *pgxpool.Pool) {
	ctx, v := t.Context(), booking.AnyVersion
	held := func(d time.Duration, owner string) booking.Details { return booking.Details{Hold: d, Owner: owner} }
	for _, s := range stores(filledAt) {
		require.NoError(t, s.DefinePool(ctx, db, pool.Pool, []string{"102", "101"}))
		must(s.BookLinked(ctx, db, []string{"A", "B"}, day(7), full))
		must(s.BookSeries(ctx, db, []string{"A"}, weekly, booking.SkipClashes, inSeries))

		x, y := must(s.Book(ctx, db, "C", day(1), held(time.Minute, ""))), must(s.Book(ctx, db, "D", day(2), booking.Details{}))
		must(s.ExtendHold(ctx, db, x.ID, v, time.Hour))
		must(s.Confirm(ctx, db, x.ID, v))
		must(s.Move(ctx, db, x.ID, v, booking.Change{During: day(3)}))
		must(s.Edit(ctx, db, x.ID, v, booking.Edits{Title: &full.Title}))
		_, _, err := s.Swap(ctx, db, booking.TradeRooms, x.ID, v, y.ID, v)
		require.NoError(t, err)
		must(db.Exec(ctx, "update booking.reservation set ends_at = ends_at + interval '1 hour' where id = $1", y.ID))
		must(s.RepairDrift(ctx, db))
		must(s.Cancel(ctx, db, y.ID, v))

		must(s.Release(ctx, db, must(s.Book(ctx, db, "E", day(1), held(time.Minute, ""))).ID))
		must(s.Book(ctx, db, "E", day(1), held(time.Minute, "reaped")))
		must(s.BookAny(ctx, db, pool, day(1), held(30*time.Minute, "lapsed")))
		group := booking.Choice{Among: []string{"G3", "G1", "G2"}, Count: 2, With: []string{"guide"}}
		must(s.BookAny(ctx, db, group, day(1), held(30*time.Minute, "group")))
		must(s.BookAny(ctx, db, pool, day(2), held(24*time.Hour, "live")))
	}
	require.Len(t, must(stores(filledAt.Add(time.Minute))[0].Reap(ctx, db, 10)), 2)
}

// carryOn goes on working with what fill stored.
func carryOn(t *testing.T, db *pgxpool.Pool) {
	ctx := t.Context()
	for _, s := range stores(dumpedAt) {
		owned := func(owner string) booking.ID {
			return must(s.List(ctx, db, booking.Filter{Owner: owner})).Reservations[0].ID
		}
		require.True(t, must(s.BookLinked(ctx, db, []string{"A", "B"}, day(7), full)).Replayed)
		series := must(s.BookSeries(ctx, db, []string{"A"}, weekly, booking.SkipClashes, inSeries))
		require.True(t, series.Replayed)
		require.Len(t, series.Skipped, 1)
		require.Len(t, must(s.CancelSeries(ctx, db, series.Dates[0].ID, 1)), 2)

		_, err := s.Book(ctx, db, "A", day(8), booking.Details{})
		require.ErrorIs(t, err, booking.ErrAlreadyBooked, "by a buffer")
		require.Equal(t, []string{"102"}, must(s.BookAny(ctx, db, pool, day(1), booking.Details{})).Rooms)
		require.Equal(t, []string{"101"}, must(s.ConfirmLate(ctx, db, owned("lapsed"), 1)).Rooms)
		must(s.Book(ctx, db, "G3", day(1), booking.Details{}))
		require.Equal(t, []string{"G1", "G2", "guide"}, must(s.ConfirmLate(ctx, db, owned("group"), 1)).Rooms)
		must(s.ConfirmLate(ctx, db, owned("reaped"), 1))
		must(s.Confirm(ctx, db, owned("live"), 1))
	}
}

var (
	stockHold = booking.Details{Hold: 24 * time.Hour, IdempotencyKey: "stock", Ref: "old/1"}
	imported  = []booking.Request{
		{Rooms: []string{"hall"}, Stock: "chairs", Quantity: 100, During: day(9), Series: booking.NewSeries, CreatedAt: day(1).Start(),
			Details: booking.Details{IdempotencyKey: "import/1", Ref: "old/2"}},
		{From: booking.Choice{Among: []string{"H2", "H1"}}, During: day(10), Series: booking.NewSeries,
			Details: booking.Details{IdempotencyKey: "import/2"}},
	}
)

// fillVersion2 adds stocks, sets, refs, actors and notices that are not drained.
func fillVersion2(t *testing.T, db *pgxpool.Pool) {
	ctx, v := t.Context(), booking.AnyVersion
	require.NoError(t, schema.SetOutbox(ctx, db, "", true))
	for _, s := range stores(filledAt) {
		s = s.By("user/1", "a reason")
		require.NoError(t, s.DefineStock(ctx, db, "chairs", 600))
		must(s.BookStock(ctx, db, "chairs", 300, day(9), stockHold))
		must(s.BookAll(ctx, db, imported))
		x := must(s.BookStock(ctx, db, "chairs", 5, day(11), booking.Details{Buffer: booking.Buffer{Before: time.Hour}}))
		must(s.Move(ctx, db, x.ID, v, booking.Change{Quantity: 7}))
		must(s.Cancel(ctx, db, must(s.BookStock(ctx, db, "chairs", 1, day(9), booking.Details{})).ID, v))
		require.NoError(t, s.Delete(ctx, db, must(s.Book(ctx, db, "Z", day(1), booking.Details{})).ID))
		require.NoError(t, s.DefineStock(ctx, db, "chairs", 450))
	}
}

// carryOnVersion2 goes on working with what fillVersion2 stored.
func carryOnVersion2(t *testing.T, db *pgxpool.Pool) {
	ctx := t.Context()
	for _, s := range stores(dumpedAt) {
		require.Equal(t, 450, must(s.GetStock(ctx, db, "chairs")))
		require.Equal(t, []int{50, 443}, must(s.Left(ctx, db, booking.Search{Stock: "chairs"}, []booking.Range{day(9), day(11)})))
		_, err := s.BookStock(ctx, db, "chairs", 51, day(9), booking.Details{})
		require.ErrorIs(t, err, booking.ErrSoldOut)
		must(s.BookStock(ctx, db, "chairs", 50, day(9), booking.Details{}))
		must(s.Confirm(ctx, db, must(s.BookStock(ctx, db, "chairs", 300, day(9), stockHold)).ID, 1))
		again := must(s.BookAll(ctx, db, imported))
		require.True(t, again[0].Replayed && again[1].Replayed)
		require.Len(t, must(s.CancelSeries(ctx, db, again[0].ID, 1)), 2)
	}
	require.Len(t, must(booking.Store{}.Drain(ctx, db, 8)), 8, "the outbox is still on")
}
