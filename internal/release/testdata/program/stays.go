package main

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
)

func stays(db *pgx.Conn, s booking.Store, n int) {
	must(0, s.DefineStock(ctx, db, "twin", 2))
	must(0, s.StopSelling(ctx, db, "twin", hour(n, 18)))
	refused(s.BookStock(ctx, db, "twin", 1, hour(n, 18), none))(booking.ErrSoldOut)
	nights := []booking.Request{{Stock: "twin", During: hour(n, 18)}, {Stock: "twin", During: hour(n, 19)}}
	expect(slices.Equal(must(s.Available(ctx, db, nights)), []bool{false, true}))
	must(0, s.ResumeSelling(ctx, db, "twin", hour(n, 18)))

	stay := must(s.BookStock(ctx, db, "twin", 1, hour(n, 18), booking.Details{Owner: "leaver"}))
	_, rest, err := s.Split(ctx, db, stay.ID, v, stay.During.Start().Add(time.Minute))
	must(s.Move(ctx, db, must(rest, err).ID, v, booking.Change{Buffer: &booking.Buffer{After: time.Minute}}))
	inTransaction(db, func(tx pgx.Tx) { expect(len(must(s.Lock(ctx, tx, []booking.ID{stay.ID, rest.ID}))) == 2) })
	expect(must(s.DeleteOwner(ctx, db, "leaver", 10)) == 2)

	for _, from := range []ical.Source{{Name: "site", Room: "flat"}, {Name: "site", Stock: "twin"}} {
		inTransaction(db, func(tx pgx.Tx) {
			report := must(ical.Sync(ctx, tx, s, from, hour(n, 20), []ical.Event{{Ref: fmt.Sprint(n), During: hour(n, 20)}}))
			expect(len(report.Booked) == 1)
		})
		must(0, ical.Publish(ctx, db, s, from, hour(n, 20), io.Discard, ical.Feed{}))
	}
}
