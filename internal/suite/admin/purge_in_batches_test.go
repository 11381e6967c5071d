package admin

import (
	"context"
	"testing"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

// bookPast books n reservations that are over by hour 9000. They have a few starts and lengths, and every third is cancelled, all at one instant.
func bookPast(f *Fixture, n int) {
	clock := f.Freeze()
	var requests []booking.Request
	for i, room := range Numbered("R", n) {
		requests = append(requests, Asking(room, float64(i%5), float64(i%5+[]int{1, 100}[i%2])))
	}
	for len(requests) > 0 {
		set := requests[:min(len(requests), 900)]
		ids := IDs(f.All(f.S.BookAll(f.Ctx, f.DB, set)))
		f.All(f.S.CancelAll(f.Ctx, f.DB, ids[:len(ids)/3]))
		requests = requests[len(set):]
	}
	clock.Set(At(9000))
}

func TestPurgeInBatchesTriesEachReservationOnce(t *testing.T) {
	f := Setup(t)
	bookPast(f, 2400)
	f.Exec(`create table invoice (reservation bigint not null references booking.reservation (id));
		insert into invoice select id from booking.reservation where id % 8 = 0;
		create sequence tries;
		create function count_try() returns trigger language plpgsql as 'begin perform nextval(''tries''); return old; end';
		create trigger count_try before delete on booking.reservation for each row when (old.id % 8 = 0) execute function count_try()`)
	var totals []int
	f.Equal(2100, Read(f.S.PurgeInBatches(f.Ctx, f.DB, At(9000), func(purged int) { totals = append(totals, purged) }))(f, func() {}))
	f.Equal([]int{1000, 2000, 2100}, totals)
	f.Equal(300, f.Count("booking.reservation"))
	f.Equal(300, Scalar[int](f, f.DB, "select last_value from tries"))
}

func TestPurgeInBatchesSaysHowManyItDeletedBeforeAnError(t *testing.T) {
	f := Setup(t)
	f.S = f.S.For("hotel")
	bookPast(f, 1100)
	ctx, cancel := context.WithCancel(f.Ctx)
	purged, err := f.S.PurgeInBatches(ctx, f.DB, At(9000), func(int) { cancel() })
	f.ErrorIs(err, context.Canceled)
	f.Equal([]int{1000, 100}, []int{purged, f.Count("booking.reservation")})
	f.Invalid("tenant", Failure(booking.Store{Now: f.S.Now}.PurgeInBatches(f.Ctx, f.DB, At(9000), nil)))
}

func TestPurgeInBatchesComesBackForTheDateWithASeriesKey(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	for room, dates := range map[string]int{"over": 1000, "goes on": 1000, "short": 3} {
		f.NoError(Failure(f.S.BookSeries(f.Ctx, f.DB, Rooms(room), Daily(dates, 1, 2), booking.AllOrNothing, booking.Details{IdempotencyKey: room})))
		keyed := Scalar[booking.ID](f, f.DB, "select id from booking.reservation where idempotency_key = '"+room+"'")
		series := f.Must(f.S.Cancel(f.Ctx, f.DB, keyed, booking.AnyVersion)).Series // so that it is the first to be looked at
		if room == "goes on" {
			f.All(f.S.BookAll(f.Ctx, f.DB, []booking.Request{{Rooms: Rooms(room), During: Hours(90_000, 90_001), Series: series}}))
		}
	}
	clock.Set(At(80_000))
	f.Equal(2002, Read(f.S.PurgeInBatches(f.Ctx, f.DB, At(80_000), nil))(f, func() {}))
	f.Zero(f.Purge(At(80_000), 9))
	f.Equal(1, f.Count("booking.reservation where idempotency_key = 'goes on'"))
}
