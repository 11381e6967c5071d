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

	for _, text := range []string{"a\x00b", "a\xffb", strings.Repeat("x", 1001)} {
		f.invalid("Title", details(booking.Details{Title: text}))
		f.invalid("Owner", details(booking.Details{Owner: text}))
		f.invalid("IdempotencyKey", details(booking.Details{IdempotencyKey: text}))
		f.invalid("Schema", failure(booking.Store{Schema: text}.Get(ctx, tx, 1)))
	}
	for _, name := range []string{"", "a\x00b", "a\xffb", strings.Repeat("x", 201)} {
		f.invalid("room", failure(s.Book(ctx, tx, name, during, none)))
		f.invalid("rooms", failure(s.BookLinked(ctx, tx, rooms("A", name), during, none)))
		f.invalid("Rooms", move(booking.Change{Rooms: rooms(name)}))
		f.invalid("RoomBuffers", details(booking.Details{RoomBuffers: map[string]booking.Buffer{name: {}}}))
		f.invalid("tenant", failure(s.For(name).Book(ctx, tx, "A", during, none)))
		f.invalid("tenant", failure(s.For(name).Verify(ctx, tx)))
	}
	for _, list := range [][]string{{}, {"A", "A"}, numbered("R", 101)} {
		f.invalid("rooms", failure(s.BookLinked(ctx, tx, list, during, none)))
		f.invalid("Rooms", move(booking.Change{Rooms: list, During: during}))
	}
	for _, metadata := range []string{
		`{`, ` `, "\"\xff\"", "\"\x00\"", `"\u0000"`, `{"\\\u0000": 1}`, `"\ud800"`, `"\udc00\ud800"`, `"\ud800\n"`,
		`"` + strings.Repeat("x", 64<<10-1) + `"`, strings.Repeat("[", 101) + strings.Repeat("]", 101),
	} {
		f.invalid("Metadata", details(booking.Details{Metadata: json.RawMessage(metadata)}))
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
