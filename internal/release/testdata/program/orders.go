package main

import (
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

func orders(db *pgx.Conn, s booking.Store, n int) {
	must(0, s.DefineStock(ctx, db, "single", 5))
	must(0, s.DefineStock(ctx, db, "suite", 5))
	must(0, s.Allot(ctx, db, "single", []booking.Allotment{{During: hour(n, 16), Quantity: 1}}))
	expect(len(must(s.Allotments(ctx, db, "single", hour(n, 16)))) == 1)

	seats := booking.Choice{Groups: booking.Runs(2, []string{"S1", "S2", "S3", "S4"}, []string{"T1", "T2"})}
	order := func(hold time.Duration) []booking.ID {
		held := booking.Details{Hold: hold}
		lines := must(s.BookAll(ctx, db, []booking.Request{
			{From: seats, During: hour(n, 16), Details: held}, {Stock: "single", During: hour(n, 16), Details: held},
		}))
		return []booking.ID{lines[0].ID, lines[1].ID}
	}
	must(s.ReleaseAll(ctx, db, order(time.Hour)))
	paid := order(time.Hour)
	must(s.ExtendAll(ctx, db, paid, 2*time.Hour))
	must(s.ConfirmAll(ctx, db, paid))
	must(s.CancelAll(ctx, db, paid))
	late := order(time.Microsecond)
	must(s.ConfirmLateAll(ctx, db, late))

	refused(s.BookStock(ctx, db, "single", 1, hour(n, 16), none))(booking.ErrSoldOut)
	must(s.Move(ctx, db, late[1], v, booking.Change{Stock: "suite"}))
	expect(len(must(s.BookAny(ctx, db, seats, hour(n, 16), none)).Rooms) == 2)
	s.IgnoreAllotments = true
	must(s.BookStock(ctx, db, "single", 2, hour(n, 16), none))
}
