package admin

import (
	"testing"
	"time"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/schema"
)

func noticed(notices []booking.Notice) (rs []booking.Reservation) {
	for _, n := range notices {
		rs = append(rs, n.Reservation)
	}
	return rs
}

func TestEachVersionOfTheTourGivesOneNotice(t *testing.T) {
	f := Setup(t)
	f.SetOutbox(true)
	tx := f.Begin()
	f.Tour(tx)
	f.NoError(tx.Rollback(f.Ctx))
	f.Empty(f.Drain(f.DB, 1))

	f.Tour(f.DB)
	f.TourBatcher()
	f.ShiftByHand(f.Book("drifts", 1, 2), time.Hour)
	f.Len(f.Repair(), 1)
	entries := map[booking.ID][]booking.Entry{}
	for _, n := range f.Drain(f.DB, 1000) {
		entries[n.Reservation.ID] = append(entries[n.Reservation.ID], n.Entry)
	}
	for _, tenant := range Scalar[[]string](f, f.DB, "select array_agg(distinct tenant) from booking.reservation where tenant <> ''") {
		s := f.S.For(tenant)
		for _, r := range Read(s.List(f.Ctx, f.DB, booking.Filter{}))(f, func() {}).Reservations {
			f.Equal(Read(s.History(f.Ctx, f.DB, r.ID))(f, func() {}), entries[r.ID])
		}
	}
	repaired := entries[f.List(booking.Filter{Room: "drifts"})[0].ID]
	f.Equal(booking.EventRepaired, repaired[1].Event)
	f.Empty(f.Drain(f.DB, 1))
}

func TestTheOutboxIsSwitchedUnderAWarmConnection(t *testing.T) {
	f := Setup(t)
	conn, err := f.DB.Acquire(f.Ctx)
	f.NoError(err)
	defer conn.Release()
	for round, on := range []bool{false, true, true, false} {
		f.SetOutbox(on)
		var want []booking.Reservation
		for _, room := range Numbered("U", 7) {
			r := f.Must(f.Booking(room, float64(round), float64(round+1))(conn))
			want = append(want, r, f.Must(f.S.Cancel(f.Ctx, conn, r.ID, 1)))
		}
		if !on {
			want = nil
		}
		f.Equal(want, noticed(f.Drain(f.DB, 100)))
	}
}

func TestSetOutboxDoesNotPassAnOpenWrite(t *testing.T) {
	f := Setup(t)
	tx, _ := f.Open("A", 10, 11)
	f.ErrorContains(schema.SetOutbox(f.Ctx, f.DB, "", true), "in use and was left unchanged")
	f.SetOutbox(false) // which changes nothing, and so need not wait
	f.NoError(tx.Commit(f.Ctx))

	idle := f.Begin()
	f.SetOutbox(true)
	r := f.Must(f.Booking("B", 10, 11)(idle))
	f.NoError(idle.Commit(f.Ctx))
	f.Equal([]booking.Reservation{r}, noticed(f.Drain(f.DB, 10)))
	f.ErrorContains(schema.SetOutbox(f.Ctx, f.DB, "missing", true), "run Migrate first")
}

func TestADeleteThatQueuesBehindSetOutboxGivesItsNotice(t *testing.T) {
	f := Setup(t)
	r := f.Book("A", 1, 2)
	writer, _ := f.Open("A", 10, 11)
	switched := make(chan error, 1)
	go func() { switched <- schema.SetOutbox(f.Ctx, f.DB, "", true) }()
	f.Eventually(func() bool {
		return f.Count("pg_stat_activity where datname = current_database() and wait_event = 'relation'") > 0
	},
		Patience, time.Millisecond)
	result := f.Waiting(nil, func(tx booking.Querier) (booking.Reservation, error) { return r, f.S.Delete(f.Ctx, tx, r.ID) })
	f.NoError(writer.Commit(f.Ctx))
	f.Must(result())
	if err := <-switched; err != nil { // the machine is so slow that it gave up
		f.ErrorContains(err, "left unchanged")
	} else {
		f.Len(f.Drain(f.DB, 10), 1)
	}
}

func TestALateCommitIsNotMissedAndHoldsUpNobody(t *testing.T) {
	f := Setup(t)
	f.SetOutbox(true)
	tx, late := f.Open("A", 10, 11)
	prompt := f.Book("B", 10, 11)
	f.Equal([]booking.Reservation{prompt}, noticed(f.Drain(f.DB, 10)))
	f.NoError(tx.Commit(f.Ctx))
	f.Equal([]booking.Reservation{late}, noticed(f.Drain(f.DB, 10)))
}

func TestDrainersKeepEachReservationsOrder(t *testing.T) {
	f := Setup(t)
	f.SetOutbox(true)
	x := f.Book("A", 10, 11)
	cancelled := f.Must(f.S.Cancel(f.Ctx, f.DB, x.ID, 1))
	y := f.Book("B", 10, 11)

	first, second := f.Begin(), f.Begin()
	taken := f.Drain(first, 1)
	f.Equal([]booking.Reservation{x}, noticed(taken))
	f.Equal([]booking.Reservation{y}, noticed(f.Drain(second, 10)))
	f.NoError(first.Rollback(f.Ctx))
	again := f.Drain(f.DB, 10)
	f.Equal([]booking.Reservation{x, cancelled}, noticed(again), "the second drainer holds nothing that it passed over")
	f.Equal(taken[0], again[0])
	f.Invalid("limit", Failure(f.S.Drain(f.Ctx, f.DB, 0)))
}

func TestAnExpiryIsNoticedWhenItIsReaped(t *testing.T) {
	f := Setup(t)
	clock := f.Freeze()
	h := f.Hold(10, 11, "A")
	f.SetOutbox(true)
	clock.Advance(time.Hour)
	f.Empty(f.Drain(f.DB, 10))
	f.Reap(f.DB, 10)
	notice := f.Drain(f.DB, 10)[0]
	f.Equal(f.Get(h.ID), notice.Reservation)
	f.Equal(booking.Entry{Event: booking.EventExpired, At: h.HeldUntil, Version: 2, Rooms: h.Rooms, During: h.During}, notice.Entry)
}

func TestEveryWriteRecordsWhoAndWhy(t *testing.T) {
	f := Setup(t)
	f.S = f.S.By(Odd, "the tour")
	f.Tour(f.DB)
	f.TourBatcher()
	f.ShiftByHand(f.Book("drifts", 1, 2), time.Hour)
	f.Len(f.Repair(), 1)
	for _, table := range []string{"reservation", "past_version"} {
		f.Equal([]string{Odd + ": the tour"},
			Scalar[[]string](f, f.DB, "select array_agg(distinct concat(actor, ': ', reason)) from booking."+table))
	}
}

func TestWhoAndWhyBelongToOneVersionAndNotToTheKey(t *testing.T) {
	f := Setup(t)
	keyed := booking.Details{IdempotencyKey: "k"}
	r := f.Must(f.S.By("web", "").Book(f.Ctx, f.DB, "A", Hours(10, 11), keyed))
	f.True(f.Must(f.S.By("retry", "timeout").Book(f.Ctx, f.DB, "A", Hours(10, 11), keyed)).Replayed)
	f.Must(f.Moving(r, booking.Change{Rooms: Rooms("B")})(f.DB))
	f.Must(f.S.By("desk", "ill").Cancel(f.Ctx, f.DB, r.ID, 2))
	var got [][2]string
	for _, e := range f.History(r.ID) {
		got = append(got, [2]string{e.Actor, e.Reason})
	}
	f.Equal([][2]string{{"web", ""}, {"", ""}, {"desk", "ill"}}, got)

	g := f.Gated()
	calls := g.Together(g.Call(f.S.By("one", ""), Asking("C", 1, 2)), g.Call(f.S, Asking("D", 1, 2)))
	for i, actor := range []string{"one", ""} {
		f.Equal(actor, f.History(f.Must(calls[i].Result()).ID)[0].Actor, "each caller of a batch has its own")
	}
	f.Invalid("actor", Failure(f.S.By(TourTenant+"x", "").Cancel(f.Ctx, f.DB, r.ID, 3)))
	f.Invalid("reason", Failure(f.S.By("", "\x00").Reap(f.Ctx, f.DB, 1)))
}
