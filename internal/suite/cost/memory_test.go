package cost

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
)

// peakOf returns the megabytes that some calls take in a backend of their own.
func peakOf(f *Fixture, calls func(db *pgx.Conn)) int {
	conn := Read(pgx.ConnectConfig(f.Ctx, f.DB.Config().ConnConfig))(f, func() {})
	defer conn.Close(f.Ctx)
	testdb.NeedTool(f.T, Failure(testdb.PeakMegabytes(f.Ctx, conn)))
	calls(conn)
	peak := Read(testdb.PeakMegabytes(f.Ctx, conn))(f, func() {})
	f.T.Log(peak, "MB")
	return peak
}

func TestAWholeBatchOfHoldsForSeatsTogetherTakesLittleMemory(t *testing.T) {
	testdb.Large(t)
	f := Setup(t)
	clock := f.Freeze()
	hall := booking.Choice{Groups: booking.Runs(4, slices.Collect(slices.Chunk(Numbered("seat ", 2000), 40))...)}
	f.Less(peakOf(f, func(db *pgx.Conn) {
		held := f.All(f.S.BookAll(f.Ctx, db, slices.Repeat([]booking.Request{Held(AnyOf(hall, 10, 11))}, 256)))
		clock.Advance(time.Hour)
		f.All(f.S.ConfirmLateAll(f.Ctx, db, IDs(held[:40])))
	}), 150)
}

// scattered is the largest choice: 10,000 groups of 100 rooms, of which no two are neighbours in its list.
func scattered(seed uint64) booking.Choice {
	names, random := Numbered("R", 10_000), rand.New(rand.NewPCG(seed, 0))
	groups := make([][]string, 10_000)
	for i := range groups {
		for n, first := 0, random.IntN(100); n < 100; n++ {
			groups[i] = append(groups[i], names[100*n+(first+i/100*n)%100])
		}
	}
	return booking.Choice{Groups: groups}
}

func TestOneLargestChoiceTakesLessThanAGigabyte(t *testing.T) {
	testdb.Large(t)
	f := Setup(t)
	f.Less(peakOf(f, func(db *pgx.Conn) { f.Must(f.S.BookAny(f.Ctx, db, scattered(0), Hours(1, 2), TenMinutes)) }), 1000)
}

func onlyInTheSoak(t *testing.T) {
	if os.Getenv("BOOKING_SOAK") == "" {
		t.Skip(`it takes long, so "make soak" runs it`)
	}
}

func TestManyLargestChoicesTakeLessThanAGigabyte(t *testing.T) {
	onlyInTheSoak(t)
	f := Setup(t)
	clock := f.Freeze()
	var cart []booking.Request
	for n := range 7 {
		cart = append(cart, Held(AnyOf(scattered(uint64(n)), float64(n), float64(n+1))))
	}
	f.Less(peakOf(f, func(db *pgx.Conn) {
		f.Invalid("requests", Failure(f.S.BookAll(f.Ctx, db, cart)))
		held := append(f.All(f.S.BookAll(f.Ctx, db, cart[1:])), f.Must(f.S.BookAny(f.Ctx, db, cart[0].From, cart[0].During, TenMinutes)))
		clock.Advance(time.Hour)
		f.Invalid("ids", Failure(f.S.ConfirmLateAll(f.Ctx, db, IDs(held))))
		f.All(f.S.ConfirmLateAll(f.Ctx, db, IDs(held[2:])))
	}), 1000)
}

func TestTheLargestDetailsTakeLessThanAGigabyte(t *testing.T) {
	onlyInTheSoak(t)
	f := Setup(t)
	d := booking.Details{Hold: time.Hour, Metadata: json.RawMessage(`"` + strings.Repeat("x", 64<<10-2) + `"`)}
	var cart []booking.Request
	for _, room := range Numbered("R", 1000) {
		cart = append(cart, booking.Request{Rooms: Rooms(room), During: Hours(1, 2), Details: d})
	}
	f.Less(peakOf(f, func(db *pgx.Conn) {
		f.Invalid("requests", Failure(f.S.BookAll(f.Ctx, db, cart)))
		f.Invalid("dates", Failure(f.S.BookSeries(f.Ctx, db, Rooms("A"), Daily(1000, 1, 2), booking.AllOrNothing, d)))
		held := append(f.All(f.S.BookAll(f.Ctx, db, cart[:500])), f.All(f.S.BookAll(f.Ctx, db, cart[500:]))...)
		f.All(f.S.ConfirmAll(f.Ctx, db, IDs(held)))
	}), 1000)
}

func TestAnOrderWithTooManyRoomBuffersIsRefused(t *testing.T) {
	testdb.Large(t)
	f := Setup(t)
	d := booking.Details{RoomBuffers: map[string]booking.Buffer{}}
	for _, room := range Numbered(strings.Repeat("x", 190), 10_000) {
		d.RoomBuffers[room] = booking.Buffer{}
	}
	var ids []booking.ID
	for _, room := range Numbered("R", 15) {
		ids = append(ids, f.Must(f.S.Book(f.Ctx, f.DB, room, Hours(1, 2), d)).ID)
	}
	f.Invalid("RoomBuffers", Failure(f.S.CancelAll(f.Ctx, f.DB, ids)))
}
