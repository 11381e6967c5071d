package rooms

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func TestTheSameRequestReplaysAndAnotherIsRefused(t *testing.T) {
	f := Setup(t)
	d := booking.Details{IdempotencyKey: "k", Hold: time.Hour, Metadata: json.RawMessage(`{"a": 1, "b": 12345678901234567890}`)}
	x := f.Must(f.S.BookLinked(f.Ctx, f.DB, Rooms("A", "B"), Hours(10, 11), d))

	same := d
	same.Hold, same.Metadata = time.Minute, json.RawMessage(`{"b":12345678901234567890,"a":1}`)
	tx := f.Begin()
	x.Replayed = true
	f.Equal(x, f.Must(f.S.BookLinked(f.Ctx, tx, Rooms("B", "A"), Hours(10, 11), same)))

	for _, differ := range []func(*booking.Details){
		func(d *booking.Details) { d.Title = "t" },
		func(d *booking.Details) { d.Owner = "o" },
		func(d *booking.Details) { d.Hold = 0 },
		func(d *booking.Details) { d.Buffer.After = time.Second },
		func(d *booking.Details) { d.RoomBuffers = map[string]booking.Buffer{"A": {Before: time.Second}} },
		func(d *booking.Details) { d.Metadata = json.RawMessage(`{"a": 1, "b": 12345678901234567891}`) },
	} {
		other := d
		differ(&other)
		f.ErrorIs(Failure(f.S.BookLinked(f.Ctx, tx, Rooms("A", "B"), Hours(10, 11), other)), booking.ErrKeyReused)
	}
	f.ErrorIs(Failure(f.S.BookLinked(f.Ctx, tx, Rooms("A", "B"), Hours(12, 13), d)), booking.ErrKeyReused)
	f.ErrorIs(Failure(f.S.Book(f.Ctx, tx, "C", Hours(10, 11), d)), booking.ErrKeyReused)
	f.ErrorIs(Failure(f.S.BookAny(f.Ctx, tx, booking.Choice{Among: Rooms("C")}, Hours(10, 11), d)), booking.ErrKeyReused)
	f.LeftNothing(tx)
}

// A release that changed this digest would refuse every request in flight during its deploy.
func TestTheStoredDigestDoesNotChange(t *testing.T) {
	f := Setup(t)
	f.Must(f.S.BookAny(f.Ctx, f.DB, booking.Choice{Among: Rooms("B", "A"), With: Rooms("W")}, Hours(10, 11), booking.Details{
		IdempotencyKey: "k", Title: "t", Owner: "o", Metadata: json.RawMessage(`{"b": 1.0, "a": null}`), Hold: time.Hour,
		Buffer: booking.Buffer{After: time.Second}, RoomBuffers: map[string]booking.Buffer{"A": {}},
	}))
	const request = `{"choice":{"among":["B","A"],"count":1,"with":["W"]},"during":[1812362400000000,1812366000000000],` +
		`"title":"t","owner":"o","metadata":{"a":null,"b":1.0},"buffer":{"before":0,"after":1000000},` +
		`"room_buffers":{"A":{"before":0,"after":0}},"held":true}`
	f.Equal(Scalar[string](f, f.DB, "select '1:' || encode(sha256($1), 'hex')", []byte(request)),
		Scalar[string](f, f.DB, "select request_digest from booking.reservation"))
}

func TestAReplayFollowsItsReservation(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	x := f.Must(f.KeyedBooking(f.DB))
	x = f.Must(f.Moving(x, booking.Change{Rooms: Rooms("B")})(f.DB))
	x.Replayed = true
	f.Equal(x, f.Must(f.KeyedBooking(f.DB)))
	f.Must(f.S.Cancel(f.Ctx, f.DB, x.ID, x.Version))
	f.ErrorIs(Failure(f.KeyedBooking(f.DB)), booking.ErrCancelled)

	d := booking.Details{IdempotencyKey: "held", Hold: time.Minute}
	f.Must(f.S.Book(f.Ctx, f.DB, "A", Hours(10, 11), d))
	clock.Advance(time.Minute)
	f.ErrorIs(Failure(f.S.Book(f.Ctx, f.DB, "A", Hours(10, 11), d)), booking.ErrHoldExpired)
	f.Equal(2, f.Count("booking.reservation"))
}

func TestTwentyCallsWithOneKeyTakeOneRoom(t *testing.T) {
	f := Setup(t)
	for _, size := range []int{1, 5} {
		f.DefinePool("P", Numbered("U", size)...)
		for round := range 20 {
			hour := float64(size*100 + round)
			d := booking.Details{IdempotencyKey: At(hour).String()}
			results := f.Race(20, func(_ int, tx booking.Querier) (booking.Reservation, error) {
				return f.S.BookAny(f.Ctx, tx, PoolP, Hours(hour, hour+1), d)
			})
			for _, r := range results {
				f.Equal(results[0].ID, r.ID)
			}
		}
	}
	f.Equal(40, f.Count("booking.reservation_room"))
}

func TestATwinInFlightIsWaitedFor(t *testing.T) {
	f := Setup(t)
	first, second := f.Begin(), f.Begin()
	f.Must(f.KeyedBooking(first))
	result := f.WaitingIn(second, first, f.KeyedBooking)
	f.NoError(first.Conn().Close(f.Ctx)) // the connection drops before the commit
	x := f.Must(result())
	f.False(x.Replayed)

	result = f.Waiting(second, f.KeyedBooking)
	f.NoError(second.Commit(f.Ctx))
	x.Replayed = true
	f.Equal(x, f.Must(result()))
	f.Equal(1, f.Count("booking.reservation"))
}

func TestAKeyThatIsDeletedInMidCallIsFreeAgain(t *testing.T) {
	f := Setup(t)
	f.DefinePool("P", "A")
	f.DefineStock(1)
	// The trigger stops a call between finding its key taken and looking up by what.
	f.Exec(`create function pause() returns trigger language plpgsql as
			'begin perform pg_advisory_xact_lock_shared(1); return null; end';
		create trigger pause after insert on booking.reservation execute function pause()`)

	for name, call := range map[string]Op{
		"Book": f.KeyedBooking,
		"BookAny": func(tx booking.Querier) (booking.Reservation, error) {
			return f.S.BookAny(f.Ctx, tx, PoolP, Hours(10, 11), Keyed)
		},
		"BookStock": func(tx booking.Querier) (booking.Reservation, error) {
			return f.S.BookStock(f.Ctx, tx, "S", 1, Hours(10, 11), Keyed)
		},
		"BookSeries": func(tx booking.Querier) (booking.Reservation, error) {
			series, err := f.S.BookSeries(f.Ctx, tx, Rooms("A"), []booking.Range{Hours(10, 11)}, booking.AllOrNothing, Keyed)
			if err != nil {
				return booking.Reservation{}, err
			}
			return series.Dates[0], nil
		},
	} {
		old := f.Must(call(f.DB))
		f.Must(f.S.Cancel(f.Ctx, f.DB, old.ID, old.Version))
		gate := f.Begin()
		f.NoError(Failure(gate.Exec(f.Ctx, "select pg_advisory_xact_lock(1)")))
		result := f.Waiting(gate, call)
		f.NoError(f.S.Delete(f.Ctx, f.DB, old.ID))
		f.NoError(gate.Rollback(f.Ctx))

		x, err := result()
		f.NoError(err, name)
		f.NotEqual(old.ID, x.ID, name)
		f.NoError(f.S.Delete(f.Ctx, f.DB, x.ID))
	}
}

func TestARefusalSpendsNoKey(t *testing.T) {
	f := Setup(t)
	f.S.MaxWait = 10 * time.Millisecond
	rival, x := f.Open("A", 10, 11)
	f.ErrorIs(Failure(f.KeyedBooking(f.DB)), booking.ErrBusy)
	f.NoError(rival.Commit(f.Ctx))
	f.ErrorIs(Failure(f.KeyedBooking(f.DB)), booking.ErrAlreadyBooked)
	f.Must(f.S.Cancel(f.Ctx, f.DB, x.ID, x.Version))
	f.False(f.Must(f.KeyedBooking(f.DB)).Replayed)
}

func TestTheOrderOfCandidatesIsNoPartOfARequest(t *testing.T) {
	f := Setup(t)
	orders := [][]string{{"a", "b", "c"}, {"c", "a", "b"}, {"b", "a", "c"}}
	for i, first := range orders {
		book := func(among []string) (booking.Reservation, error) {
			during := Hours(float64(i), float64(i+1))
			return f.S.BookAny(f.Ctx, f.DB, booking.Choice{Among: among}, during, booking.Details{IdempotencyKey: first[0]})
		}
		x := f.Must(book(first))
		x.Replayed = true
		for _, again := range orders {
			f.Equal(x, f.Must(book(again)))
		}
		f.ErrorIs(Failure(book(first[1:])), booking.ErrKeyReused)
	}
}
