package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
	"github.com/booking/booking/schema"
)

// The dimensions of what is stored and can pile up.

// everyday measures the calls that need none of that.
func (g *rig) everyday(room string) {
	today := booking.Search{Rooms: []string{room}, Within: hours(0, 24)}
	g.row("Book", unread, func(tx pgx.Tx) { must(g.Book(g.ctx, tx, room, hour(9), bare)) })
	g.row("Free and List of a day", unread, func(tx pgx.Tx) {
		must(g.Free(g.ctx, tx, today))
		must(g.List(g.ctx, tx, booking.Filter{Room: room, Within: today.Within}))
	})
}

func (g *rig) longHistory() {
	rooms := roomNames(doubles)
	check(g.bench.fill(g.ctx, &site{schema: g.Schema, layout: libraryTables, rooms: rooms, earlier: g.n}))
	g.everyday(rooms[0])
	g.changes(unread, rooms[:1])
	g.row("Purge of one", unread, func(tx pgx.Tx) { must(g.Purge(g.ctx, tx, epoch, 1)) })
	g.row("Verify", work, func(tx pgx.Tx) { must(g.Verify(g.ctx, tx)) })
	g.row("CheckDrift and RepairDrift", work, func(tx pgx.Tx) { must(g.CheckDrift(g.ctx, tx)); must(g.RepairDrift(g.ctx, tx)) })
}

func (g *rig) allottedNights() {
	check(g.DefineStock(g.ctx, g.db, hall, doubles))
	for set := range slices.Chunk(nightly(g.n), 1000) {
		check(g.Allot(g.ctx, g.db, hall, set))
	}
	g.sale("BookStock for a night", unread, 1, hours(24, 48))
	g.sale("BookStock for all", work, 1, hours(0, 24*g.n))
	g.row("DeleteStock", work, func(tx pgx.Tx) { check(g.DeleteStock(g.ctx, tx, hall)) })
}

func (g *rig) stoppedNights() {
	check(g.DefineStock(g.ctx, g.db, hall, doubles))
	for set := range slices.Chunk(nightly(g.n), 1000) {
		check(g.Allot(g.ctx, g.db, hall, set))
	}
	for night := range g.n / 2 {
		check(g.StopSelling(g.ctx, g.db, hall, hours(48*night, 48*night+24)))
	}
	g.row("Allotments", work, func(tx pgx.Tx) { must(g.Allotments(g.ctx, tx, hall, hours(0, 24*g.n))) })
	g.sale("BookStock for a night", unread, 1, hours(24, 48))
	g.row("StopSelling and ResumeSelling of a night", unread, func(tx pgx.Tx) {
		check(errors.Join(g.StopSelling(g.ctx, tx, hall, hours(24, 48)), g.ResumeSelling(g.ctx, tx, hall, hours(24, 48))))
	})
}

func (g *rig) keptReservations() {
	g.store(times(g.n, func(i int) booking.Request {
		return booking.Request{Rooms: []string{"A"}, During: hour(i), Details: booking.Details{Owner: "ada"}}
	}))
	g.row("Reservations", work, func(tx pgx.Tx) {
		for _, err := range g.Reservations(g.ctx, tx, booking.Filter{}) {
			check(err)
		}
	})
	g.row("DeleteOwner", work, func(tx pgx.Tx) { must(g.DeleteOwner(g.ctx, tx, "ada", g.n)) })
	must(g.db.Exec(g.ctx, fmt.Sprintf(`create table %[1]s.invoice (id bigint primary key references %[1]s.reservation (id));
		insert into %[1]s.invoice select id from %[1]s.reservation where id %% 2 = 0`, g.Schema)))
	g.at(g.n)
	g.row("PurgeInBatches", work, func(tx pgx.Tx) { must(g.PurgeInBatches(g.ctx, tx, g.Now(), nil)) })
	must(g.db.Exec(g.ctx, "alter table "+g.Schema+".invoice alter constraint invoice_id_fkey deferrable initially deferred"))
	g.row("Purge of a twentieth, under a deferred key", work, func(tx pgx.Tx) { must(g.Purge(g.ctx, tx, g.Now(), max(g.n/20, 1))) })
}

func (g *rig) expiredHolds() {
	g.store(times(g.n, func(i int) booking.Request {
		return booking.Request{Rooms: []string{"A"}, During: hour(48 + i), Details: held}
	}))
	g.at(0)
	g.everyday("A")
	g.row("Reap of one", unread, func(tx pgx.Tx) { must(g.Reap(g.ctx, tx, 1)) })
	g.row("Reap of all", work, func(tx pgx.Tx) { must(g.Reap(g.ctx, tx, g.n)) })
}

func (g *rig) manyVersions() {
	id := g.store([]booking.Request{in("A", 0)})[0]
	move := func(db booking.Querier, n int) { must(g.Move(g.ctx, db, id, latest, booking.Change{During: hour(n)})) }
	for n := range g.n {
		move(g.db, n+1)
	}
	g.row("Move", unread, func(tx pgx.Tx) { move(tx, 0) })
	g.row("History", work, func(tx pgx.Tx) { must(g.History(g.ctx, tx, id)) })
}

func (g *rig) manyNotices() {
	check(schema.SetOutbox(g.ctx, g.db, g.Schema, true))
	g.store(times(g.n, func(i int) booking.Request { return in("A", 48+i) }))
	g.everyday("A")
	g.row("Drain of one", unread, func(tx pgx.Tx) { must(g.Drain(g.ctx, tx, 1)) })
	g.row("Drain of all", work, func(tx pgx.Tx) { must(g.Drain(g.ctx, tx, g.n)) })
	g.row("DeleteOwner, which looks for the owner's", work, func(tx pgx.Tx) { must(g.DeleteOwner(g.ctx, tx, "ada", 1)) })
}

// manyTenants gives each the same names, an expired hold and a notice.
func (g *rig) manyTenants() {
	check(schema.SetOutbox(g.ctx, g.db, g.Schema, true))
	for tenant := range g.n + 1 {
		g.Store = g.For(fmt.Sprint(tenant))
		check(g.DefineStock(g.ctx, g.db, hall, doubles))
		g.store([]booking.Request{in("A", 0), {Stock: hall, During: hour(0), Details: held}})
	}
	g.at(0)
	g.everyday("A")
	g.sale("BookStock", unread, 1, hour(0))
	g.row("Reap", unread, func(tx pgx.Tx) { must(g.Reap(g.ctx, tx, 9)) })
	g.row("Reap for all of them", work, func(tx pgx.Tx) { must(booking.Store{Schema: g.Schema, Now: g.Now}.Reap(g.ctx, tx, g.n)) })
	g.row("Drain", unread, func(tx pgx.Tx) { must(g.Drain(g.ctx, tx, 9)) })
	g.row("CheckDrift", unread, func(tx pgx.Tx) { must(g.CheckDrift(g.ctx, tx)) })
	g.row("Purge", unread, func(tx pgx.Tx) { must(g.Purge(g.ctx, tx, hour(9).Start(), 9)) })
	g.row("DeleteTenant", unread, func(tx pgx.Tx) { must(g.DeleteTenant(g.ctx, tx, 9)) })
}

// sync gives a source so many events of four hours, from some hour on.
func (g *rig) sync(tx pgx.Tx, from ical.Source, events, first int) error {
	return failure(ical.Sync(g.ctx, tx, g.Store, from, hours(0, 4*events+4), times(events, func(i int) ical.Event {
		return ical.Event{Ref: fmt.Sprint(i), During: hours(4*i+first, 4*i+first+4)}
	})))
}

// largeFeed has a booking in the way of every other event.
func (g *rig) largeFeed() {
	check(g.DefineStock(g.ctx, g.db, hall, 1))
	g.store(times(g.n/2, func(i int) booking.Request {
		return booking.Request{Rooms: []string{"A"}, Stock: hall, During: hour(8*i + 2)}
	}))
	for _, from := range []ical.Source{{Name: "a room", Room: "A"}, {Name: "a stock", Stock: hall}} {
		g.row("Sync of new ones, for "+from.Name, work, func(tx pgx.Tx) { check(g.sync(tx, from, g.n, 0)) })
		check(pgx.BeginFunc(g.ctx, g.db, func(tx pgx.Tx) error { return g.sync(tx, from, g.n, 0) }))
		g.row("Sync of the same, for "+from.Name, work, func(tx pgx.Tx) { check(g.sync(tx, from, g.n, 0)) })
		g.row("Publish, for "+from.Name, work, func(tx pgx.Tx) {
			check(ical.Publish(g.ctx, tx, g.Store, from, hours(0, 4*g.n), io.Discard, ical.Feed{}))
		})
		g.row("Sync of shifted ones, for "+from.Name, work, func(tx pgx.Tx) { check(g.sync(tx, from, g.n, 1)) })
	}
}

func (g *rig) sharedRefs() {
	const events = 20
	var from ical.Source
	for _, room := range roomNames(g.n) {
		from = ical.Source{Name: "site", Room: room}
		check(pgx.BeginFunc(g.ctx, g.db, func(tx pgx.Tx) error { return g.sync(tx, from, events, 0) }))
	}
	g.row("Sync and Publish", unread, func(tx pgx.Tx) {
		check(errors.Join(g.sync(tx, from, events, 0), ical.Publish(g.ctx, tx, g.Store, from, hours(0, 4*events), io.Discard, ical.Feed{})))
	})
}

// pastEvents has one event that began before all the others, and is not over.
func (g *rig) pastEvents() {
	from := ical.Source{Name: "site", Stock: hall}
	check(g.DefineStock(g.ctx, g.db, hall, 2))
	check(pgx.BeginFunc(g.ctx, g.db, func(tx pgx.Tx) error { return g.sync(tx, from, g.n, 0) }))
	g.at(4*g.n + 1)
	sync := func(tx pgx.Tx) error {
		return failure(ical.Sync(g.ctx, tx, g.Store, from, hour(4*g.n+1), []ical.Event{{Ref: "term", During: hours(0, 4*g.n+9)}}))
	}
	check(pgx.BeginFunc(g.ctx, g.db, sync))
	g.row("Sync of a long event, unchanged", unread, func(tx pgx.Tx) { check(sync(tx)) })
}
