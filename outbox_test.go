package booking_test

import (
	"testing"
	"time"

	"github.com/booking/booking"
	"github.com/booking/booking/schema"
)

func (f *fixture) setOutbox(on bool) {
	f.t.Helper()
	f.NoError(schema.SetOutbox(f.ctx, f.db, f.s.Schema, on))
}

func (f *fixture) drain(tx booking.Querier, limit int) []booking.Notice {
	f.t.Helper()
	return read(f.s.Drain(f.ctx, tx, limit))(f, func() {})
}

func noticed(notices []booking.Notice) (rs []booking.Reservation) {
	for _, n := range notices {
		rs = append(rs, n.Reservation)
	}
	return rs
}

func TestEachVersionOfTheTourGivesOneNotice(t *testing.T) {
	f := setup(t)
	f.setOutbox(true)
	tx := f.begin()
	f.tour(tx)
	f.NoError(tx.Rollback(f.ctx))
	f.Empty(f.drain(f.db, 1))

	f.tour(f.db)
	f.tourBatcher()
	f.shiftByHand(f.book("drifts", 1, 2), time.Hour)
	f.Len(f.repair(), 1)
	entries := map[booking.ID][]booking.Entry{}
	for _, n := range f.drain(f.db, 1000) {
		entries[n.Reservation.ID] = append(entries[n.Reservation.ID], n.Entry)
	}
	for _, tenant := range scalar[[]string](f, f.db, "select array_agg(distinct tenant) from booking.reservation where tenant <> ''") {
		s := f.s.For(tenant)
		for _, r := range read(s.List(f.ctx, f.db, booking.Filter{}))(f, func() {}).Reservations {
			f.Equal(read(s.History(f.ctx, f.db, r.ID))(f, func() {}), entries[r.ID])
		}
	}
	repaired := entries[f.list(booking.Filter{Room: "drifts"})[0].ID]
	f.Equal(booking.EventRepaired, repaired[1].Event)
	f.Empty(f.drain(f.db, 1))
}

func TestTheOutboxIsSwitchedUnderAWarmConnection(t *testing.T) {
	f := setup(t)
	conn, err := f.db.Acquire(f.ctx)
	f.NoError(err)
	defer conn.Release()
	for round, on := range []bool{false, true, true, false} {
		f.setOutbox(on)
		var want []booking.Reservation
		for _, room := range numbered("U", 7) {
			r := f.must(f.booking(room, float64(round), float64(round+1))(conn))
			want = append(want, r, f.must(f.s.Cancel(f.ctx, conn, r.ID, 1)))
		}
		if !on {
			want = nil
		}
		f.Equal(want, noticed(f.drain(f.db, 100)))
	}
}

func TestSetOutboxDoesNotPassAnOpenWrite(t *testing.T) {
	f := setup(t)
	tx, _ := f.open("A", 10, 11)
	f.ErrorContains(schema.SetOutbox(f.ctx, f.db, "", true), "in use and was left unchanged")
	f.setOutbox(false) // which changes nothing, and so need not wait
	f.NoError(tx.Commit(f.ctx))

	idle := f.begin()
	f.setOutbox(true)
	r := f.must(f.booking("B", 10, 11)(idle))
	f.NoError(idle.Commit(f.ctx))
	f.Equal([]booking.Reservation{r}, noticed(f.drain(f.db, 10)))
	f.ErrorContains(schema.SetOutbox(f.ctx, f.db, "missing", true), "run Migrate first")
}

func TestADeleteThatQueuesBehindSetOutboxGivesItsNotice(t *testing.T) {
	f := setup(t)
	r := f.book("A", 1, 2)
	writer, _ := f.open("A", 10, 11)
	switched := make(chan error, 1)
	go func() { switched <- schema.SetOutbox(f.ctx, f.db, "", true) }()
	f.Eventually(func() bool {
		return f.count("pg_stat_activity where datname = current_database() and wait_event = 'relation'") > 0
	},
		patience, time.Millisecond)
	result := f.waiting(nil, func(tx booking.Querier) (booking.Reservation, error) { return r, f.s.Delete(f.ctx, tx, r.ID) })
	f.NoError(writer.Commit(f.ctx))
	f.must(result())
	if err := <-switched; err != nil { // the machine is so slow that it gave up
		f.ErrorContains(err, "left unchanged")
	} else {
		f.Len(f.drain(f.db, 10), 1)
	}
}

func TestALateCommitIsNotMissedAndHoldsUpNobody(t *testing.T) {
	f := setup(t)
	f.setOutbox(true)
	tx, late := f.open("A", 10, 11)
	prompt := f.book("B", 10, 11)
	f.Equal([]booking.Reservation{prompt}, noticed(f.drain(f.db, 10)))
	f.NoError(tx.Commit(f.ctx))
	f.Equal([]booking.Reservation{late}, noticed(f.drain(f.db, 10)))
}

func TestDrainersKeepEachReservationsOrder(t *testing.T) {
	f := setup(t)
	f.setOutbox(true)
	x := f.book("A", 10, 11)
	cancelled := f.must(f.s.Cancel(f.ctx, f.db, x.ID, 1))
	y := f.book("B", 10, 11)

	first, second := f.begin(), f.begin()
	taken := f.drain(first, 1)
	f.Equal([]booking.Reservation{x}, noticed(taken))
	f.Equal([]booking.Reservation{y}, noticed(f.drain(second, 10)))
	f.NoError(first.Rollback(f.ctx))
	again := f.drain(f.db, 10)
	f.Equal([]booking.Reservation{x, cancelled}, noticed(again), "the second drainer holds nothing that it passed over")
	f.Equal(taken[0], again[0])
	f.invalid("limit", failure(f.s.Drain(f.ctx, f.db, 0)))
}

func TestAnExpiryIsNoticedWhenItIsReaped(t *testing.T) {
	f := setup(t)
	clock := f.freeze()
	h := f.hold(10, 11, "A")
	f.setOutbox(true)
	clock.Advance(time.Hour)
	f.Empty(f.drain(f.db, 10))
	f.reap(f.db, 10)
	notice := f.drain(f.db, 10)[0]
	f.Equal(f.get(h.ID), notice.Reservation)
	f.Equal(booking.Entry{Event: booking.EventExpired, At: h.HeldUntil, Version: 2, Rooms: h.Rooms, During: h.During}, notice.Entry)
}

func TestEveryWriteRecordsWhoAndWhy(t *testing.T) {
	f := setup(t)
	f.s = f.s.By(odd, "the tour")
	f.tour(f.db)
	f.tourBatcher()
	f.shiftByHand(f.book("drifts", 1, 2), time.Hour)
	f.Len(f.repair(), 1)
	for _, table := range []string{"reservation", "past_version"} {
		f.Equal([]string{odd + ": the tour"},
			scalar[[]string](f, f.db, "select array_agg(distinct concat(actor, ': ', reason)) from booking."+table))
	}
}

func TestWhoAndWhyBelongToOneVersionAndNotToTheKey(t *testing.T) {
	f := setup(t)
	keyed := booking.Details{IdempotencyKey: "k"}
	r := f.must(f.s.By("web", "").Book(f.ctx, f.db, "A", hours(10, 11), keyed))
	f.True(f.must(f.s.By("retry", "timeout").Book(f.ctx, f.db, "A", hours(10, 11), keyed)).Replayed)
	f.must(f.moving(r, booking.Change{Rooms: rooms("B")})(f.db))
	f.must(f.s.By("desk", "ill").Cancel(f.ctx, f.db, r.ID, 2))
	var got [][2]string
	for _, e := range f.history(r.ID) {
		got = append(got, [2]string{e.Actor, e.Reason})
	}
	f.Equal([][2]string{{"web", ""}, {"", ""}, {"desk", "ill"}}, got)

	g := f.gated()
	calls := g.together(g.call(f.s.By("one", ""), asking("C", 1, 2)), g.call(f.s, asking("D", 1, 2)))
	for i, actor := range []string{"one", ""} {
		f.Equal(actor, f.history(f.must(calls[i].result()).ID)[0].Actor, "each caller of a batch has its own")
	}
	f.invalid("actor", failure(f.s.By(tourTenant+"x", "").Cancel(f.ctx, f.db, r.ID, 3)))
	f.invalid("reason", failure(f.s.By("", "\x00").Reap(f.ctx, f.db, 1)))
}
