package booking_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/booking/booking"
)

var keyed = booking.Details{IdempotencyKey: "k"}

func (f *fixture) keyedBooking(tx booking.Querier) (booking.Reservation, error) {
	return f.s.Book(f.ctx, tx, "A", hours(10, 11), keyed)
}

func TestTheSameRequestReplaysAndAnotherIsRefused(t *testing.T) {
	f := setup(t)
	d := booking.Details{IdempotencyKey: "k", Hold: time.Hour, Metadata: json.RawMessage(`{"a": 1, "b": 12345678901234567890}`)}
	x := f.must(f.s.BookLinked(f.ctx, f.db, rooms("A", "B"), hours(10, 11), d))

	same := d
	same.Hold, same.Metadata = time.Minute, json.RawMessage(`{"b":12345678901234567890,"a":1}`)
	tx := f.begin()
	x.Replayed = true
	f.Equal(x, f.must(f.s.BookLinked(f.ctx, tx, rooms("B", "A"), hours(10, 11), same)))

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
		f.ErrorIs(failure(f.s.BookLinked(f.ctx, tx, rooms("A", "B"), hours(10, 11), other)), booking.ErrKeyReused)
	}
	f.ErrorIs(failure(f.s.BookLinked(f.ctx, tx, rooms("A", "B"), hours(12, 13), d)), booking.ErrKeyReused)
	f.ErrorIs(failure(f.s.Book(f.ctx, tx, "C", hours(10, 11), d)), booking.ErrKeyReused)
	f.ErrorIs(failure(f.s.BookAny(f.ctx, tx, booking.Choice{Among: rooms("C")}, hours(10, 11), d)), booking.ErrKeyReused)
	f.leftNothing(tx)
}

// A release that changed this digest would refuse every request in flight during its deploy.
func TestTheStoredDigestDoesNotChange(t *testing.T) {
	f := setup(t)
	f.must(f.s.BookAny(f.ctx, f.db, booking.Choice{Among: rooms("B", "A"), With: rooms("W")}, hours(10, 11), booking.Details{
		IdempotencyKey: "k", Title: "t", Owner: "o", Metadata: json.RawMessage(`{"b": 1.0, "a": null}`), Hold: time.Hour,
		Buffer: booking.Buffer{After: time.Second}, RoomBuffers: map[string]booking.Buffer{"A": {}},
	}))
	const request = `{"choice":{"among":["B","A"],"count":1,"with":["W"]},"during":[1812362400000000,1812366000000000],` +
		`"title":"t","owner":"o","metadata":{"a":null,"b":1.0},"buffer":{"before":0,"after":1000000},` +
		`"room_buffers":{"A":{"before":0,"after":0}},"held":true}`
	f.Equal(scalar[string](f, f.db, "select '1:' || encode(sha256($1), 'hex')", []byte(request)),
		scalar[string](f, f.db, "select request_digest from booking.reservation"))
}

func TestAReplayFollowsItsReservation(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	x := f.must(f.keyedBooking(f.db))
	x = f.must(f.moving(x, booking.Change{Rooms: rooms("B")})(f.db))
	x.Replayed = true
	f.Equal(x, f.must(f.keyedBooking(f.db)))
	f.must(f.s.Cancel(f.ctx, f.db, x.ID, x.Version))
	f.ErrorIs(failure(f.keyedBooking(f.db)), booking.ErrCancelled)

	d := booking.Details{IdempotencyKey: "held", Hold: time.Minute}
	f.must(f.s.Book(f.ctx, f.db, "A", hours(10, 11), d))
	clock.Advance(time.Minute)
	f.ErrorIs(failure(f.s.Book(f.ctx, f.db, "A", hours(10, 11), d)), booking.ErrHoldExpired)
	f.Equal(2, f.count("booking.reservation"))
}

func TestTwentyCallsWithOneKeyTakeOneRoom(t *testing.T) {
	f := setup(t)
	for _, size := range []int{1, 5} {
		f.definePool("P", numbered("U", size)...)
		for round := range 20 {
			hour := float64(size*100 + round)
			d := booking.Details{IdempotencyKey: at(hour).String()}
			results := f.race(20, func(_ int, tx booking.Querier) (booking.Reservation, error) {
				return f.s.BookAny(f.ctx, tx, poolP, hours(hour, hour+1), d)
			})
			for _, r := range results {
				f.Equal(results[0].ID, r.ID)
			}
		}
	}
	f.Equal(40, f.count("booking.reservation_room"))
}

func TestATwinInFlightIsWaitedFor(t *testing.T) {
	f := setup(t)
	first, second := f.begin(), f.begin()
	f.must(f.keyedBooking(first))
	result := f.waitingIn(second, first, f.keyedBooking)
	f.NoError(first.Conn().Close(f.ctx)) // the connection drops before the commit
	x := f.must(result())
	f.False(x.Replayed)

	result = f.waiting(second, f.keyedBooking)
	f.NoError(second.Commit(f.ctx))
	x.Replayed = true
	f.Equal(x, f.must(result()))
	f.Equal(1, f.count("booking.reservation"))
}

func TestAKeyThatIsDeletedInMidCallIsFreeAgain(t *testing.T) {
	f := setup(t)
	f.definePool("P", "A")
	f.defineStock(1)
	// The trigger stops a call between finding its key taken and looking up by what.
	f.exec(`create function pause() returns trigger language plpgsql as
			'begin perform pg_advisory_xact_lock_shared(1); return null; end';
		create trigger pause after insert on booking.reservation execute function pause()`)

	for name, call := range map[string]op{
		"Book": f.keyedBooking,
		"BookAny": func(tx booking.Querier) (booking.Reservation, error) {
			return f.s.BookAny(f.ctx, tx, poolP, hours(10, 11), keyed)
		},
		"BookStock": func(tx booking.Querier) (booking.Reservation, error) {
			return f.s.BookStock(f.ctx, tx, "S", 1, hours(10, 11), keyed)
		},
		"BookSeries": func(tx booking.Querier) (booking.Reservation, error) {
			series, err := f.s.BookSeries(f.ctx, tx, rooms("A"), []booking.Range{hours(10, 11)}, booking.AllOrNothing, keyed)
			if err != nil {
				return booking.Reservation{}, err
			}
			return series.Dates[0], nil
		},
	} {
		old := f.must(call(f.db))
		f.must(f.s.Cancel(f.ctx, f.db, old.ID, old.Version))
		gate := f.begin()
		f.NoError(failure(gate.Exec(f.ctx, "select pg_advisory_xact_lock(1)")))
		result := f.waiting(gate, call)
		f.NoError(f.s.Delete(f.ctx, f.db, old.ID))
		f.NoError(gate.Rollback(f.ctx))

		x, err := result()
		f.NoError(err, name)
		f.NotEqual(old.ID, x.ID, name)
		f.NoError(f.s.Delete(f.ctx, f.db, x.ID))
	}
}

func TestARefusalSpendsNoKey(t *testing.T) {
	f := setup(t)
	f.s.MaxWait = 10 * time.Millisecond
	rival, x := f.open("A", 10, 11)
	f.ErrorIs(failure(f.keyedBooking(f.db)), booking.ErrBusy)
	f.NoError(rival.Commit(f.ctx))
	f.ErrorIs(failure(f.keyedBooking(f.db)), booking.ErrAlreadyBooked)
	f.must(f.s.Cancel(f.ctx, f.db, x.ID, x.Version))
	f.False(f.must(f.keyedBooking(f.db)).Replayed)
}

func TestTheOrderOfCandidatesIsNoPartOfARequest(t *testing.T) {
	f := setup(t)
	orders := [][]string{{"a", "b", "c"}, {"c", "a", "b"}, {"b", "a", "c"}}
	for i, first := range orders {
		book := func(among []string) (booking.Reservation, error) {
			during := hours(float64(i), float64(i+1))
			return f.s.BookAny(f.ctx, f.db, booking.Choice{Among: among}, during, booking.Details{IdempotencyKey: first[0]})
		}
		x := f.must(book(first))
		x.Replayed = true
		for _, again := range orders {
			f.Equal(x, f.must(book(again)))
		}
		f.ErrorIs(failure(book(first[1:])), booking.ErrKeyReused)
	}
}
