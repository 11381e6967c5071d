package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

func stocks(db *pgx.Conn, s booking.Store, n int) {
	s = s.By("user/1", "a reason")
	stock := fmt.Sprint("S", n)
	left := func(h int) int {
		return must(s.Left(ctx, db, booking.Search{Stock: stock}, []booking.Range{hour(n, h)}))[0]
	}
	must(0, s.DefineStock(ctx, db, stock, 600))
	held := booking.Details{IdempotencyKey: fmt.Sprint("stock ", n), Hold: time.Hour, Ref: fmt.Sprint(n)}
	party := must(s.BookStock(ctx, db, stock, 300, hour(n, 12), held))
	expect(must(s.BookStock(ctx, db, stock, 300, hour(n, 12), held)).Replayed)
	must(s.Confirm(ctx, db, party.ID, v))
	must(0, s.DefineStock(ctx, db, stock, 400))
	refused(s.BookStock(ctx, db, stock, 101, hour(n, 12), none))(booking.ErrSoldOut)
	must(s.Move(ctx, db, party.ID, v, booking.Change{Quantity: 3}))
	expect(left(12) == 397 && must(s.GetStock(ctx, db, stock)) == 400)
	expect(len(must(s.List(ctx, db, booking.Filter{Ref: held.Ref, Stock: stock})).Reservations) == 1)

	cart := []booking.Request{
		{Rooms: []string{"hall"}, Stock: stock, Quantity: 7, During: hour(n, 13), Series: booking.NewSeries},
		{From: booking.Choice{Among: []string{"hall", "yard"}}, During: hour(n, 13)},
	}
	both := must(s.BookAll(ctx, db, cart))
	refused(s.BookAll(ctx, db, cart))(booking.ErrAlreadyBooked)
	each := must(s.BookEach(ctx, db, append(cart, booking.Request{Stock: stock, During: hour(n, 13)})))
	refused(0, each[1].Err)(booking.ErrSoldOut)
	must(0, s.Delete(ctx, db, must(each[2].Reservation, each[2].Err).ID))
	moved := must(s.MoveAll(ctx, db, []booking.Relocation{
		{ID: both[0].ID, Version: v, To: booking.Change{Rooms: []string{"yard"}}},
		{ID: both[1].ID, Version: v, To: booking.Change{From: cart[1].From}},
	}))
	expect(slices.Equal(moved[1].Rooms, []string{"hall"}) && left(13) == 393)

	// A Batcher shares a statement only under load, so this sends one as it would.
	var shared string
	must(0, db.QueryRow(ctx, `select booking.book_batch_v4(row(null, null, null, null, false), $1::text::json, '[{}]') #>> '{ok,0,ok,status}'`,
		fmt.Sprintf(`[{"wish_number": 1, "tenant": %q, "stock": %q, "quantity": 1, "starts_at": %d, "ends_at": %d}]`,
			party.Tenant, stock, hour(n, 14).Start().UnixMicro(), hour(n, 14).End().UnixMicro())).Scan(&shared))
	expect(shared == "confirmed")
	must(booking.NewBatcher(db).Book(ctx, s, booking.Request{Stock: stock, During: hour(n, 14)}))

	gone := s.For(party.Tenant + " gone")
	must(0, gone.DefineStock(ctx, db, "S", 1))
	must(0, gone.DeleteStock(ctx, db, "S"))
	must(0, gone.DefinePool(ctx, db, "P", []string{"A"}))
	expect(len(must(gone.GetPool(ctx, db, "P"))) == 1)
	must(0, gone.DeletePool(ctx, db, "P"))
	must(gone.Book(ctx, db, "A", hour(n, 1), none))
	expect(must(gone.DeleteTenant(ctx, db, 10)) == 1)
	inTransaction(db, func(tx pgx.Tx) { must(s.Drain(ctx, tx, 1)) })
}
