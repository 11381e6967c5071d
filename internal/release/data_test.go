package release

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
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
	require.Len(t, drain(t, db, 8), 8, "the outbox is still on")
}

var (
	seats = booking.Choice{Groups: booking.Runs(2, []string{"S1", "S2", "S3", "S4"}, []string{"T1", "T2"})}
	order = []booking.Request{
		{From: seats, During: day(12), Details: booking.Details{Hold: time.Minute, Owner: "order", IdempotencyKey: "order/seats"}},
		{Stock: "single", During: day(12), Details: booking.Details{Hold: time.Minute, Owner: "order", IdempotencyKey: "order/room"}},
	}
	paidSeats  = booking.Details{Hold: time.Minute, IdempotencyKey: "paid"}
	allotments = []booking.Allotment{{During: day(12), Quantity: 2}, {During: day(13), Quantity: 0}, {During: day(14), Quantity: 1}}
)

// fillVersion3 adds orders, groups, changes of stock and allotments, one of them oversold.
func fillVersion3(t *testing.T, db *pgxpool.Pool) {
	ctx, v := t.Context(), booking.AnyVersion
	for _, s := range stores(filledAt) {
		require.NoError(t, s.DefineStock(ctx, db, "single", 5))
		require.NoError(t, s.DefineStock(ctx, db, "suite", 5))
		require.NoError(t, s.Allot(ctx, db, "single", allotments))
		must(s.ExtendAll(ctx, db, idsOf(must(s.BookAll(ctx, db, order))), 30*time.Minute))

		paid := []booking.ID{must(s.BookAny(ctx, db, seats, day(13), paidSeats)).ID, must(s.BookStock(ctx, db, "suite", 1, day(13), booking.Details{Hold: time.Minute})).ID}
		must(s.ConfirmAll(ctx, db, paid))
		must(s.CancelAll(ctx, db, paid[1:]))
		must(s.ReleaseAll(ctx, db, []booking.ID{must(s.BookAny(ctx, db, seats, day(14), booking.Details{Hold: time.Minute})).ID}))

		upgraded := must(s.BookStock(ctx, db, "single", 1, day(14), booking.Details{Owner: "upgraded"}))
		must(s.Move(ctx, db, upgraded.ID, v, booking.Change{Stock: "suite", From: booking.Choice{Among: []string{"P1", "P2"}}}))
		must(s.Move(ctx, db, upgraded.ID, v, booking.Change{NoRooms: true}))

		s.IgnoreAllotments = true
		must(s.BookStock(ctx, db, "single", 1, day(13), booking.Details{Owner: "overbooked"}))
	}
}

func idsOf(rs []booking.Reservation) (ids []booking.ID) {
	for _, r := range rs {
		ids = append(ids, r.ID)
	}
	return ids
}

// carryOnVersion3 goes on working with what fillVersion3 stored.
func carryOnVersion3(t *testing.T, db *pgxpool.Pool) {
	ctx := t.Context()
	for _, s := range stores(dumpedAt) {
		owned := func(owner string) []booking.ID {
			return idsOf(must(s.List(ctx, db, booking.Filter{Owner: owner})).Reservations)
		}
		require.Equal(t, allotments, must(s.Allotments(ctx, db, "single", booking.MustRange(day(1).Start(), day(30).End()))))
		require.Equal(t, []int{2, 0, 1, 5}, must(s.Left(ctx, db, booking.Search{Stock: "single"}, []booking.Range{day(12), day(13), day(14), day(15)})))
		must(s.CancelAll(ctx, db, owned("overbooked")))
		_, err := s.BookStock(ctx, db, "single", 1, day(13), booking.Details{})
		require.ErrorIs(t, err, booking.ErrSoldOut, "the night stays closed")
		must(s.Move(ctx, db, owned("upgraded")[0], 3, booking.Change{Stock: "single"}))

		require.True(t, must(s.BookAny(ctx, db, seats, day(13), paidSeats)).Replayed)
		must(s.BookLinked(ctx, db, []string{"S2", "S3"}, day(12), booking.Details{}))
		must(s.ConfirmLateAll(ctx, db, owned("order")))
		again := must(s.BookAll(ctx, db, order))
		require.True(t, again[0].Replayed && again[1].Replayed)
		require.Equal(t, []string{"T1", "T2"}, again[0].Rooms, "the lapsed hold picked from its groups")
	}
}

var (
	june    = booking.MustRange(day(1).Start(), day(30).End())
	channel = ical.Source{Name: "channel", Stock: "twin"}
	feed    = []ical.Event{
		{Ref: "split", Title: "Reserved", During: booking.MustRange(day(15).Start(), day(18).Start())},
		{Ref: "clashes", During: booking.MustRange(day(20).Start(), day(23).Start())},
		{Ref: "no-show", During: day(24)},
		{Ref: "missing/1", During: day(25)}, {Ref: "missing/2", During: day(26)}, {Ref: "missing/3", During: day(27)},
	}
)

// fillVersion4 adds stops, splits, a changed buffer, a lapsed hold that is released, and a source with events in every state.
func fillVersion4(t *testing.T, db *pgxpool.Pool) {
	ctx, v := t.Context(), booking.AnyVersion
	for _, s := range stores(filledAt) {
		require.NoError(t, s.DefineStock(ctx, db, "twin", 1))
		must(s.BookStock(ctx, db, "twin", 1, day(21), booking.Details{Owner: "blocker"}))
		require.NoError(t, s.Allot(ctx, db, "twin", []booking.Allotment{{During: day(28), Quantity: 1}}))
		require.NoError(t, s.StopSelling(ctx, db, "twin", day(28)))

		booked := syncOnce(t, db, s, channel, june, feed).Booked
		_, rest, err := s.Split(ctx, db, booked[0].ID, v, day(16).Start())
		require.NoError(t, err)
		must(s.Move(ctx, db, rest.ID, v, booking.Change{Rooms: []string{"W"}, Buffer: &booking.Buffer{After: time.Hour}}))
		must(s.Cancel(ctx, db, booked[3].ID, v))
		require.Len(t, syncOnce(t, db, s, channel, june, feed[:3]).Missing, 3)

		must(s.BookAny(ctx, db, seats, day(15), booking.Details{Hold: time.Minute, Owner: "pair"}))
		released := must(s.Book(ctx, db, "X", day(15), booking.Details{Hold: time.Minute, Owner: "released late"}))
		s.Now = func() time.Time { return dumpedAt }
		must(s.Release(ctx, db, released.ID))
	}
}

// carryOnVersion4 goes on working with what fillVersion4 stored.
func carryOnVersion4(t *testing.T, db *pgxpool.Pool) {
	ctx := t.Context()
	for _, s := range stores(dumpedAt) {
		owned := func(owner string) booking.ID {
			return must(s.List(ctx, db, booking.Filter{Owner: owner})).Reservations[0].ID
		}
		require.Equal(t, []booking.Allotment{{During: day(28), Quantity: 1, Stopped: true}}, must(s.Allotments(ctx, db, "twin", june)))
		_, err := s.ConfirmLate(ctx, db, owned("released late"), booking.AnyVersion)
		require.ErrorIs(t, err, booking.ErrCancelled)
		must(s.Book(ctx, db, "S2", day(15), booking.Details{}))
		require.Equal(t, []string{"S3", "S4"}, must(s.ConfirmLate(ctx, db, owned("pair"), 1)).Rooms)

		report := syncOnce(t, db, s, channel, june, feed[:3])
		require.Equal(t, []int{0, 1, 3, 1}, []int{len(report.Booked), len(report.Clashes), len(report.Missing), len(report.Overridden)})
		must(s.Cancel(ctx, db, owned("blocker"), 1))
		s.Now = func() time.Time { return filledAt.Add(6 * time.Hour) }
		report = syncOnce(t, db, s, channel, june, feed[1:3])
		require.Equal(t, feed[1].During, report.Moved[0].During)
		require.Len(t, report.Cancelled, 4, "the three that were missing, and a part that was joined")
		require.Len(t, report.Missing, 2, "both parts of the split stay")
	}
}
