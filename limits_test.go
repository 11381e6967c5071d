package booking_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/booking/booking"
)

func TestBadInputNamesItsFieldAndLeavesTheTransactionUsable(t *testing.T) {
	f := setup(t)
	x := f.book("X", 1, 2)
	ctx, s, tx, during := f.ctx, f.s, f.begin(), hours(10, 11)
	details := func(d booking.Details) error { return failure(s.Book(ctx, tx, "A", during, d)) }
	move := func(to booking.Change) error { return failure(s.Move(ctx, tx, x.ID, 1, to)) }
	choice := func(c booking.Choice) error { return failure(s.BookAny(ctx, tx, c, during, none)) }

	for _, text := range []string{"a\x00b", "a\xffb", strings.Repeat("x", 1001)} {
		f.invalid("Title", details(booking.Details{Title: text}))
		f.invalid("Owner", details(booking.Details{Owner: text}))
		f.invalid("IdempotencyKey", details(booking.Details{IdempotencyKey: text}))
		f.invalid("Title", failure(s.Edit(ctx, tx, x.ID, 1, booking.Edits{Title: &text})))
		f.invalid("Owner", failure(s.Edit(ctx, tx, x.ID, 1, booking.Edits{Owner: &text})))
		f.invalid("Pool", choice(booking.Choice{Pool: text}))
		f.invalid("Room", failure(s.List(ctx, tx, booking.Filter{Room: text})))
		f.invalid("Owner", failure(s.List(ctx, tx, booking.Filter{Owner: text})))
		f.invalid("After", failure(s.List(ctx, tx, booking.Filter{After: booking.Cursor(text)})))
		f.invalid("Statuses", failure(s.List(ctx, tx, booking.Filter{Statuses: []booking.Status{booking.Status(text)}})))
		f.invalid("Schema", failure(booking.Store{Schema: text}.Get(ctx, tx, 1)))
	}
	for _, name := range []string{"", "a\x00b", "a\xffb", strings.Repeat("x", 201)} {
		f.invalid("room", failure(s.Book(ctx, tx, name, during, none)))
		f.invalid("rooms", failure(s.BookLinked(ctx, tx, rooms("A", name), during, none)))
		f.invalid("Rooms", move(booking.Change{Rooms: rooms(name)}))
		f.invalid("RoomBuffers", details(booking.Details{RoomBuffers: map[string]booking.Buffer{name: {}}}))
		f.invalid("tenant", failure(s.For(name).Book(ctx, tx, "A", during, none)))
		f.invalid("tenant", failure(s.For(name).Verify(ctx, tx)))
		f.invalid("pool", s.DefinePool(ctx, tx, name, rooms("A")))
		f.invalid("rooms", s.DefinePool(ctx, tx, "P", rooms(name)))
		f.invalid("Among", choice(booking.Choice{Among: rooms(name)}))
		f.invalid("With", choice(booking.Choice{Pool: "P", With: rooms(name)}))
		f.invalid("Rooms", failure(s.Free(ctx, tx, booking.Search{Rooms: rooms(name), Within: during})))
	}
	for _, list := range [][]string{{}, {"A", "A"}, numbered("R", 101)} {
		f.invalid("rooms", failure(s.BookLinked(ctx, tx, list, during, none)))
		f.invalid("Rooms", move(booking.Change{Rooms: list, During: during}))
	}
	for _, metadata := range []string{
		`{`, ` `, "\"\xff\"", "\"\x00\"", `"\u0000"`, `{"\\\u0000": 1}`, `"\ud800"`, `"\udc00\ud800"`, `"\ud800\n"`,
		`{"n":1e999999}`, `[-1E+131072]`, `1e-16384`, `0.` + strings.Repeat("0", 16384), `1.5e-16383`, `1e99999999999999999999`,
		`"` + strings.Repeat("x", 64<<10-1) + `"`, strings.Repeat("[", 101) + strings.Repeat("]", 101),
	} {
		f.invalid("Metadata", details(booking.Details{Metadata: json.RawMessage(metadata)}))
		f.invalid("Metadata", failure(s.Edit(ctx, tx, x.ID, 1, booking.Edits{Metadata: json.RawMessage(metadata)})))
	}
	f.invalid("Owner", details(booking.Details{Owner: strings.Repeat("x", 201)}))
	f.invalid("IdempotencyKey", details(booking.Details{IdempotencyKey: strings.Repeat("x", 256)}))
	f.invalid("Hold", details(booking.Details{Hold: -1}))
	f.invalid("Buffer", details(booking.Details{Buffer: booking.Buffer{After: -1}}))
	f.invalid("RoomBuffers", details(booking.Details{RoomBuffers: map[string]booking.Buffer{"A": {Before: -1}}}))
	f.invalid("during", failure(s.Book(ctx, tx, "A", booking.Range{}, none)))
	f.invalid("Change", move(booking.Change{}))
	f.invalid("version", failure(s.Cancel(ctx, tx, x.ID, 0)))
	f.invalid("version", failure(s.Cancel(ctx, tx, x.ID, -2)))
	f.invalid("From", move(booking.Change{Rooms: rooms("A"), From: booking.Choice{Pool: "P"}}))
	f.invalid("Among", choice(booking.Choice{}))
	f.invalid("Among", choice(booking.Choice{Among: numbered("U", 10_001)}))
	f.invalid("Pool", choice(booking.Choice{Pool: "P", Among: rooms("A")}))
	f.invalid("Count", choice(booking.Choice{Pool: "P", Count: -1}))
	f.invalid("Count", choice(booking.Choice{Pool: "P", Count: 100, With: rooms("A")}))
	f.invalid("rooms", s.DefinePool(ctx, tx, "P", numbered("U", 10_001)))
	f.invalid("Within", failure(s.FreeRooms(ctx, tx, booking.Search{Pool: "P"})))
	f.invalid("Edits", failure(s.Edit(ctx, tx, x.ID, 1, booking.Edits{})))
	f.invalid("hold", failure(s.ExtendHold(ctx, tx, x.ID, 1, 0)))
	f.invalid("limit", failure(s.Reap(ctx, tx, 0)))
	f.invalid("before", failure(s.Purge(ctx, tx, time.Time{}, 1)))
	f.invalid("Limit", failure(s.List(ctx, tx, booking.Filter{Limit: 1001})))
	f.invalid("After", failure(s.List(ctx, tx, booking.Filter{After: "9223372036854775807_1"})))
	for _, dates := range [][]booking.Range{nil, {{}}, daily(1001, 10, 11)} {
		f.invalid("dates", failure(s.BookSeries(ctx, tx, rooms("A"), dates, booking.AllOrNothing, none)))
	}
	f.invalid("on", failure(s.BookSeries(ctx, tx, rooms("A"), daily(1, 10, 11), 2, none)))
	f.invalid("id", failure(s.CancelSeries(ctx, tx, x.ID, 1)))
	f.invalid("SeriesChange", failure(s.MoveSeries(ctx, tx, x.ID, 1, booking.SeriesChange{})))
	f.invalid("Length", failure(s.MoveSeries(ctx, tx, x.ID, 1, booking.SeriesChange{Length: -1})))
	f.invalid("y", failure(f.swapping(booking.TradeRooms, x, x)(tx)))
	f.invalid("what", failure(f.swapping(0, x, booking.Reservation{Version: 1})(tx)))
	f.invalid("version", failure(f.swapping(booking.TradeRooms, x, booking.Reservation{})(tx)))
	f.invalid("MaxWait", failure(booking.Store{MaxWait: -time.Second}.Book(ctx, tx, "A", during, none)))

	f.NoError(details(none))
	f.NoError(tx.Commit(ctx))
}

func TestInputAtEveryLimitIsStored(t *testing.T) {
	f := setup(t)
	s := f.s.For(strings.Repeat("t", 200))
	names := numbered(strings.Repeat("r", 197), 100)
	nested := strings.Repeat("[", 100) + `"[` + strings.Repeat("x", 64<<10-203) + `"` + strings.Repeat("]", 100)

	r := f.must(s.BookLinked(f.ctx, f.db, names, hours(10, 11), booking.Details{
		Title: strings.Repeat("é", 500), Owner: strings.Repeat("o", 200),
		IdempotencyKey: strings.Repeat("k", 255), Metadata: json.RawMessage(nested),
	}))
	f.Equal(r, f.must(s.Get(f.ctx, f.db, r.ID)))
	f.Len(r.Metadata, 64<<10)
}

func TestTheWidestNumbersInMetadataCanBeQueried(t *testing.T) {
	f := setup(t)
	metadata := json.RawMessage(`[1e131071, -99E+131070, 1e-16383, 0.5e-16382, "1e999999", {"1e999999": 0}]`)
	f.must(f.s.Book(f.ctx, f.db, "A", hours(10, 11), booking.Details{Metadata: metadata}))
	f.Equal(6, scalar[int](f, f.db, "select jsonb_array_length(metadata::jsonb) from booking.reservation"))
}
