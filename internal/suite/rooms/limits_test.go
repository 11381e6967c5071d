package rooms

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestBadInputNamesItsFieldAndLeavesTheTransactionUsable(t *testing.T) {
	f := Setup(t)
	x := f.Book("X", 1, 2)
	ctx, s, tx, during := f.Ctx, f.S, f.Begin(), Hours(10, 11)
	details := func(d booking.Details) error { return Failure(s.Book(ctx, tx, "A", during, d)) }
	move := func(to booking.Change) error { return Failure(s.Move(ctx, tx, x.ID, 1, to)) }
	choice := func(c booking.Choice) error { return Failure(s.BookAny(ctx, tx, c, during, None)) }

	for _, text := range []string{"a\x00b", "a\xffb", strings.Repeat("x", 1001)} {
		f.Invalid("Title", details(booking.Details{Title: text}))
		f.Invalid("Owner", details(booking.Details{Owner: text}))
		f.Invalid("IdempotencyKey", details(booking.Details{IdempotencyKey: text}))
		f.Invalid("Title", Failure(s.Edit(ctx, tx, x.ID, 1, booking.Edits{Title: &text})))
		f.Invalid("Owner", Failure(s.Edit(ctx, tx, x.ID, 1, booking.Edits{Owner: &text})))
		f.Invalid("Pool", choice(booking.Choice{Pool: text}))
		f.Invalid("Room", Failure(s.List(ctx, tx, booking.Filter{Room: text})))
		f.Invalid("Owner", Failure(s.List(ctx, tx, booking.Filter{Owner: text})))
		f.Invalid("After", Failure(s.List(ctx, tx, booking.Filter{After: booking.Cursor(text)})))
		f.Invalid("Statuses", Failure(s.List(ctx, tx, booking.Filter{Statuses: []booking.Status{booking.Status(text)}})))
		f.Invalid("Schema", Failure(booking.Store{Schema: text}.Get(ctx, tx, 1)))
	}
	for _, name := range []string{"", "a\x00b", "a\xffb", strings.Repeat("x", 201)} {
		f.Invalid("room", Failure(s.Book(ctx, tx, name, during, None)))
		f.Invalid("rooms", Failure(s.BookLinked(ctx, tx, Rooms("A", name), during, None)))
		f.Invalid("Rooms", move(booking.Change{Rooms: Rooms(name)}))
		f.Invalid("RoomBuffers", details(booking.Details{RoomBuffers: map[string]booking.Buffer{name: {}}}))
		f.Invalid("tenant", Failure(s.For(name).Book(ctx, tx, "A", during, None)))
		f.Invalid("tenant", Failure(s.For(name).Verify(ctx, tx)))
		f.Invalid("pool", s.DefinePool(ctx, tx, name, Rooms("A")))
		f.Invalid("rooms", s.DefinePool(ctx, tx, "P", Rooms(name)))
		f.Invalid("Among", choice(booking.Choice{Among: Rooms(name)}))
		f.Invalid("With", choice(booking.Choice{Pool: "P", With: Rooms(name)}))
		f.Invalid("Rooms", Failure(s.Free(ctx, tx, booking.Search{Rooms: Rooms(name), Within: during})))
	}
	for _, list := range [][]string{{}, {"A", "A"}, Numbered("R", 101)} {
		f.Invalid("rooms", Failure(s.BookLinked(ctx, tx, list, during, None)))
		f.Invalid("Rooms", move(booking.Change{Rooms: list, During: during}))
	}
	for _, metadata := range []string{
		`{`, ` `, "\"\xff\"", "\"\x00\"", `"\u0000"`, `{"\\\u0000": 1}`, `"\ud800"`, `"\udc00\ud800"`, `"\ud800\n"`,
		`{"n":1e999999}`, `[-1E+131072]`, `1e-16384`, `0.` + strings.Repeat("0", 16384), `1.5e-16383`, `1e99999999999999999999`,
		`"` + strings.Repeat("x", 64<<10-1) + `"`, strings.Repeat("[", 101) + strings.Repeat("]", 101),
	} {
		f.Invalid("Metadata", details(booking.Details{Metadata: json.RawMessage(metadata)}))
		f.Invalid("Metadata", Failure(s.Edit(ctx, tx, x.ID, 1, booking.Edits{Metadata: json.RawMessage(metadata)})))
	}
	f.Invalid("Owner", details(booking.Details{Owner: strings.Repeat("x", 201)}))
	f.Invalid("IdempotencyKey", details(booking.Details{IdempotencyKey: strings.Repeat("x", 256)}))
	f.Invalid("Hold", details(booking.Details{Hold: -1}))
	f.Invalid("Buffer", details(booking.Details{Buffer: booking.Buffer{After: -1}}))
	f.Invalid("RoomBuffers", details(booking.Details{RoomBuffers: map[string]booking.Buffer{"A": {Before: -1}}}))
	f.Invalid("during", Failure(s.Book(ctx, tx, "A", booking.Range{}, None)))
	f.Invalid("Change", move(booking.Change{}))
	f.Invalid("version", Failure(s.Cancel(ctx, tx, x.ID, 0)))
	f.Invalid("version", Failure(s.Cancel(ctx, tx, x.ID, -2)))
	f.Invalid("From", move(booking.Change{Rooms: Rooms("A"), From: booking.Choice{Pool: "P"}}))
	f.Invalid("Among", choice(booking.Choice{}))
	f.Invalid("Among", choice(booking.Choice{Among: Numbered("U", 10_001)}))
	f.Invalid("Pool", choice(booking.Choice{Pool: "P", Among: Rooms("A")}))
	f.Invalid("Count", choice(booking.Choice{Pool: "P", Count: -1}))
	f.Invalid("Count", choice(booking.Choice{Pool: "P", Count: 100, With: Rooms("A")}))
	f.Invalid("rooms", s.DefinePool(ctx, tx, "P", Numbered("U", 10_001)))
	f.Invalid("Within", Failure(s.FreeRooms(ctx, tx, booking.Search{Pool: "P"})))
	f.Invalid("Edits", Failure(s.Edit(ctx, tx, x.ID, 1, booking.Edits{})))
	f.Invalid("hold", Failure(s.ExtendHold(ctx, tx, x.ID, 1, 0)))
	f.Invalid("limit", Failure(s.Reap(ctx, tx, 0)))
	f.Invalid("before", Failure(s.Purge(ctx, tx, time.Time{}, 1)))
	f.Invalid("Limit", Failure(s.List(ctx, tx, booking.Filter{Limit: 1001})))
	f.Invalid("After", Failure(s.List(ctx, tx, booking.Filter{After: "9223372036854775807_1"})))
	for _, dates := range [][]booking.Range{nil, {{}}, Daily(1001, 10, 11)} {
		f.Invalid("dates", Failure(s.BookSeries(ctx, tx, Rooms("A"), dates, booking.AllOrNothing, None)))
	}
	f.Invalid("on", Failure(s.BookSeries(ctx, tx, Rooms("A"), Daily(1, 10, 11), 2, None)))
	f.Invalid("id", Failure(s.CancelSeries(ctx, tx, x.ID, 1)))
	f.Invalid("SeriesChange", Failure(s.MoveSeries(ctx, tx, x.ID, 1, booking.SeriesChange{})))
	f.Invalid("Length", Failure(s.MoveSeries(ctx, tx, x.ID, 1, booking.SeriesChange{Length: -1})))
	f.Invalid("y", Failure(f.Swapping(booking.TradeRooms, x, x)(tx)))
	f.Invalid("what", Failure(f.Swapping(0, x, booking.Reservation{Version: 1})(tx)))
	f.Invalid("version", Failure(f.Swapping(booking.TradeRooms, x, booking.Reservation{})(tx)))
	f.Invalid("MaxWait", Failure(booking.Store{MaxWait: -time.Second}.Book(ctx, tx, "A", during, None)))

	f.NoError(details(None))
	f.NoError(tx.Commit(ctx))
}

func TestInputAtEveryLimitIsStored(t *testing.T) {
	f := Setup(t)
	s := f.S.For(strings.Repeat("t", 200))
	names := Numbered(strings.Repeat("r", 197), 100)
	nested := strings.Repeat("[", 100) + `"[` + strings.Repeat("x", 64<<10-203) + `"` + strings.Repeat("]", 100)

	r := f.Must(s.BookLinked(f.Ctx, f.DB, names, Hours(10, 11), booking.Details{
		Title: strings.Repeat("é", 500), Owner: strings.Repeat("o", 200),
		IdempotencyKey: strings.Repeat("k", 255), Metadata: json.RawMessage(nested),
	}))
	f.Equal(r, f.Must(s.Get(f.Ctx, f.DB, r.ID)))
	f.Len(r.Metadata, 64<<10)
}

func TestTheWidestNumbersInMetadataCanBeQueried(t *testing.T) {
	f := Setup(t)
	metadata := json.RawMessage(`[1e131071, -99E+131070, 1e-16383, 0.5e-16382, "1e999999", {"1e999999": 0}]`)
	f.Must(f.S.Book(f.Ctx, f.DB, "A", Hours(10, 11), booking.Details{Metadata: metadata}))
	f.Equal(6, Scalar[int](f, f.DB, "select jsonb_array_length(metadata::jsonb) from booking.reservation"))
}
