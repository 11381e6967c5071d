package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

// dimensions has each limit of package booking, at that limit, and then all that can pile up.
var dimensions = []dimension{
	{"bytes of a name, with a key and a title to match", 200, (*rig).longTexts},
	{"bytes of metadata", 64 << 10, (*rig).largeMetadata},
	{"rooms in a reservation", 100, (*rig).linkedRooms},
	{"rooms in a pool", 10_000, (*rig).largePool},
	{"groups in a choice", 10_000, (*rig).manyGroups},
	{"dates in a series", 1000, (*rig).longSeries},
	{"requests in a call", 1000, (*rig).largeCarts},
	{"reservations in an order or a page", 1000, (*rig).largeOrders},
	{"allotments in a call", 1000, (*rig).manyAllotments},
	{"places in a stock", 1_000_000, (*rig).largeStock},
	{"years in a range", 7000, (*rig).longRange},

	{"earlier bookings", 0, (*rig).longHistory},
	{"places sold singly", 3000, (*rig).halfSold},
	{"stays in a car park", 5000, (*rig).carPark},
	{"allotted nights", 3650, (*rig).allottedNights},
	{"nights of which half are stopped", 3650, (*rig).stoppedNights},
	{"ended reservations, half of them kept", 10_000, (*rig).keptReservations},
	{"expired holds", 10_000, (*rig).expiredHolds},
	{"versions of a reservation", 1000, (*rig).manyVersions},
	{"notices", 10_000, (*rig).manyNotices},
	{"other tenants", 1000, (*rig).manyTenants},
	{"events in a feed", 1000, (*rig).largeFeed},
	{"past events of a source", 3000, (*rig).pastEvents},
	{"sources that share a Ref", 300, (*rig).sharedRefs},
}

const latest = booking.AnyVersion

var bare, held = booking.Details{}, booking.Details{Hold: time.Hour}

func in(room string, n int) booking.Request {
	return booking.Request{Rooms: []string{room}, During: hour(n)}
}

func (g *rig) store(requests []booking.Request) (ids []booking.ID) {
	for set := range slices.Chunk(requests, 1000) {
		for _, r := range must(g.BookAll(g.ctx, g.db, set)) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

func refused(want, got error) {
	if !errors.Is(got, want) {
		check(fmt.Errorf("the answer is %v, and not %w", got, want)) //nolint:errorlint // it may be nil
	}
}

func (g *rig) longTexts() {
	name, text := strings.Repeat("n", g.n), strings.Repeat("t", 5*g.n)
	d := booking.Details{Owner: name, IdempotencyKey: name, Title: text, Ref: text}
	g.row("Book", work, func(tx pgx.Tx) { must(g.For(name).By(name, text).Book(g.ctx, tx, name, hour(0), d)) })
}

func (g *rig) largeMetadata() {
	depth := max(g.n/660, 1)
	d := booking.Details{Metadata: []byte(strings.Repeat("[", depth) + strings.Repeat("1,", g.n/2-depth-1) + "1" + strings.Repeat("]", depth))}
	g.row("Book", work, func(tx pgx.Tx) { must(g.Book(g.ctx, tx, "A", hour(0), d)) })
	r := must(g.Book(g.ctx, g.db, "A", hour(0), d))
	g.row("Edit", work, func(tx pgx.Tx) { must(g.Edit(g.ctx, tx, r.ID, latest, booking.Edits{Title: new("new")})) })
}

func (g *rig) linkedRooms() {
	g.row("BookLinked", work, func(tx pgx.Tx) { must(g.BookLinked(g.ctx, tx, roomNames(g.n), hour(0), held)) })
	g.changes(work, roomNames(g.n))
}

// changes measures each call on one reservation.
func (g *rig) changes(limit float64, rooms []string) {
	x, y := must(g.BookLinked(g.ctx, g.db, rooms, hours(0, 2), held)).ID, must(g.BookLinked(g.ctx, g.db, rooms, hours(4, 6), bare)).ID
	g.row("Move, Split and Swap", limit, func(tx pgx.Tx) {
		must(g.Move(g.ctx, tx, y, latest, booking.Change{During: hours(5, 7)}))
		_, _, err := g.Split(g.ctx, tx, y, latest, hour(6).Start())
		check(err)
		_, _, err = g.Swap(g.ctx, tx, booking.TradeTimes, x, latest, y, latest)
		check(err)
	})
	g.row("ExtendHold, Confirm and Cancel", limit, func(tx pgx.Tx) {
		must(g.ExtendHold(g.ctx, tx, x, latest, 2*time.Hour))
		must(g.Confirm(g.ctx, tx, x, latest))
		must(g.Cancel(g.ctx, tx, x, latest))
	})
	g.row("Get, Release and Delete", limit, func(tx pgx.Tx) {
		must(g.Get(g.ctx, tx, x))
		must(g.Release(g.ctx, tx, x))
		check(g.Delete(g.ctx, tx, x))
	})
	g.at(0)
	g.row("ConfirmLate", limit, func(tx pgx.Tx) { must(g.ConfirmLate(g.ctx, tx, x, latest)) })
}

// largePool takes all but the last room, so that a pick has to go through them.
func (g *rig) largePool() {
	rooms, from, d := roomNames(g.n), booking.Choice{Pool: hall}, booking.Details{RoomBuffers: map[string]booking.Buffer{}}
	g.row("DefinePool, GetPool and DeletePool", work, func(tx pgx.Tx) {
		check(g.DefinePool(g.ctx, tx, hall, rooms))
		must(g.GetPool(g.ctx, tx, hall))
		check(g.DeletePool(g.ctx, tx, hall))
	})
	check(g.DefinePool(g.ctx, g.db, hall, rooms))
	g.store(times(g.n-1, func(i int) booking.Request { return in(rooms[i], 0) }))
	for _, room := range rooms {
		d.RoomBuffers[room] = booking.Buffer{After: time.Minute}
	}
	q, r := booking.Search{Pool: hall, Within: hours(0, 2)}, must(g.Book(g.ctx, g.db, "elsewhere", hour(0), d))
	g.row("BookAny", work, func(tx pgx.Tx) { must(g.BookAny(g.ctx, tx, from, hour(0), bare)) })
	g.row("Move, with RoomBuffers", work, func(tx pgx.Tx) { must(g.Move(g.ctx, tx, r.ID, latest, booking.Change{From: from})) })
	g.row("Free and FreeByRoom", work, func(tx pgx.Tx) { must(g.Free(g.ctx, tx, q)); must(g.FreeByRoom(g.ctx, tx, q)) })
	g.row("FreeRooms and Left", work, func(tx pgx.Tx) {
		must(g.FreeRooms(g.ctx, tx, q))
		must(g.Left(g.ctx, tx, booking.Search{Pool: hall}, []booking.Range{hour(0)}))
	})
}

func (g *rig) manyGroups() {
	seats := roomNames(g.n)
	g.store(times(g.n/4-1, func(i int) booking.Request { return in(seats[4*i+3], 0) }))
	g.row("BookAny", work, func(tx pgx.Tx) {
		must(g.BookAny(g.ctx, tx, booking.Choice{Groups: booking.Runs(4, seats)}, hour(0), held))
	})
}

func (g *rig) longSeries() {
	book := func(db booking.Querier) booking.ID {
		return must(g.BookSeries(g.ctx, db, []string{"A"}, times(g.n, func(i int) booking.Range { return hour(24 * i) }), booking.AllOrNothing, bare)).Dates[0].ID
	}
	g.row("BookSeries", work, func(tx pgx.Tx) { book(tx) })
	first := book(g.db)
	g.row("MoveSeries", work, func(tx pgx.Tx) {
		must(g.MoveSeries(g.ctx, tx, first, latest, booking.SeriesChange{Shift: day, Zone: time.UTC}))
	})
	g.row("CancelSeries", work, func(tx pgx.Tx) { must(g.CancelSeries(g.ctx, tx, first, latest)) })
}

func (g *rig) largeCarts() {
	check(errors.Join(g.DefineStock(g.ctx, g.db, hall, g.n), g.DefinePool(g.ctx, g.db, hall, roomNames(g.n))))
	pool, keyed := booking.Choice{Pool: hall}, func(i int) booking.Details { return booking.Details{IdempotencyKey: fmt.Sprint(i)} }
	for _, cart := range []struct {
		name    string
		request func(i int) booking.Request
	}{
		{"named rooms", func(i int) booking.Request { return in("A", i) }},
		{"equal picks with keys", func(i int) booking.Request { return booking.Request{From: pool, During: hour(0), Details: keyed(i)} }},
		{"equal sales", func(int) booking.Request { return booking.Request{Stock: hall, During: hour(0)} }},
		{"sales that do not overlap", func(i int) booking.Request { return booking.Request{Stock: hall, During: hour(i)} }},
		{"picks that overlap and differ", func(i int) booking.Request { return booking.Request{From: pool, During: hours(i, g.n+i)} }},
		{"sales that overlap and differ", func(i int) booking.Request { return booking.Request{Stock: hall, During: hours(i, g.n+i)} }},
	} {
		g.row("BookAll of "+cart.name, work, func(tx pgx.Tx) { must(g.BookAll(g.ctx, tx, times(g.n, cart.request))) })
	}
	clashing := times(g.n, func(i int) booking.Request { return in("A", i/2) })
	g.row("BookEach, of which half clash", work, func(tx pgx.Tx) { must(g.BookEach(g.ctx, tx, clashing)) })
	g.row("Available", work, func(tx pgx.Tx) { must(g.Available(g.ctx, tx, clashing)) })
	ids := g.store(times(g.n, func(i int) booking.Request {
		return booking.Request{Rooms: []string{"B"}, Stock: hall, During: hour(i)}
	}))
	g.row("MoveAll of sales with rooms", work, func(tx pgx.Tx) {
		must(g.MoveAll(g.ctx, tx, times(g.n, func(i int) booking.Relocation {
			return booking.Relocation{ID: ids[i], Version: latest, To: booking.Change{During: hour(i + 1)}}
		})))
	})
}

func (g *rig) largeOrders() {
	ids := must(holdLines(g.ctx, workbench{Store: g.Store, db: g.db}, g.n))
	g.row("List", work, func(tx pgx.Tx) { must(g.List(g.ctx, tx, booking.Filter{Limit: g.n})) })
	g.row("Lock", work, func(tx pgx.Tx) { must(g.Lock(g.ctx, tx, ids)) })
	g.row("ExtendAll", work, func(tx pgx.Tx) { must(g.ExtendAll(g.ctx, tx, ids, 2*time.Hour)) })
	g.row("ConfirmAll", work, func(tx pgx.Tx) { must(g.ConfirmAll(g.ctx, tx, ids)) })
	g.row("ReleaseAll", work, func(tx pgx.Tx) { must(g.ReleaseAll(g.ctx, tx, ids)) })
	g.row("CancelAll", work, func(tx pgx.Tx) { must(g.CancelAll(g.ctx, tx, ids)) })
	g.at(0)
	g.row("ConfirmLateAll", work, func(tx pgx.Tx) { must(g.ConfirmLateAll(g.ctx, tx, ids)) })
}

func (g *rig) manyAllotments() {
	check(errors.Join(g.DefineStock(g.ctx, g.db, hall, doubles), g.Allot(g.ctx, g.db, hall, nightly(g.n))))
	g.row("Allot", work, func(tx pgx.Tx) { check(g.Allot(g.ctx, tx, hall, nightly(g.n))) })
}

func (g *rig) sale(name string, limit float64, quantity int, during booking.Range) {
	g.row(name, limit, func(tx pgx.Tx) { must(g.BookStock(g.ctx, tx, hall, quantity, during, bare)) })
}

func (g *rig) largeStock() {
	g.row("DefineStock and GetStock", unread, func(tx pgx.Tx) { check(g.DefineStock(g.ctx, tx, hall, g.n)); must(g.GetStock(g.ctx, tx, hall)) })
	check(g.DefineStock(g.ctx, g.db, hall, g.n))
	g.sale("BookStock of one", unread, 1, hour(0))
	g.sale("BookStock of all", work, g.n, hour(0))
}

func (g *rig) longRange() {
	years := booking.MustRange(epoch, epoch.AddDate(g.n, 0, 0))
	check(g.DefineStock(g.ctx, g.db, hall, doubles))
	g.row("Book", unread, func(tx pgx.Tx) { must(g.Book(g.ctx, tx, "A", years, bare)) })
	g.sale("BookStock", unread, 1, years)
}

func (g *rig) halfSold() {
	check(g.DefineStock(g.ctx, g.db, hall, 2*g.n))
	ids := g.store(slices.Repeat([]booking.Request{{Stock: hall, During: hour(0)}}, 2*g.n))
	for set := range slices.Chunk(times(g.n, func(i int) booking.ID { return ids[2*i] }), 1000) {
		must(g.CancelAll(g.ctx, g.db, set))
	}
	g.sale("BookStock of one", unread, 1, hour(0))
	g.row("BookStock, sold out", work, func(tx pgx.Tx) {
		refused(booking.ErrSoldOut, failure(g.BookStock(g.ctx, tx, hall, g.n+1, hour(0), bare)))
	})
	g.sale("BookStock of the other half", work, g.n, hour(0))
	g.row("DefineStock, to half", work, func(tx pgx.Tx) { check(g.DefineStock(g.ctx, tx, hall, g.n)) })
}

// carPark has stays of up to ten days that begin over thirty, which keeps most of its spaces taken.
func (g *rig) carPark() {
	random := rand.New(rand.NewPCG(3, 0))
	check(g.DefineStock(g.ctx, g.db, hall, g.n/5+20))
	stays := times(g.n, func(int) booking.Request {
		start := epoch.Add(time.Duration(random.IntN(30*24*60)) * time.Minute)
		return booking.Request{Stock: hall, During: booking.MustRange(start, start.Add(time.Duration(1+random.IntN(10*24*60))*time.Minute))}
	})
	for set := range slices.Chunk(stays, 1000) {
		must(g.BookEach(g.ctx, g.db, set))
	}
	g.sale("BookStock for a week", work, 1, hours(15*24, 22*24))
}
