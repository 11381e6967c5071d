package main

import (
	"encoding/json"
	"os"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
)

// syncOnce syncs a room and a stock with the events on its input.
func syncOnce(db *pgx.Conn) {
	var events []ical.Event
	must(0, json.NewDecoder(os.Stdin).Decode(&events))
	must(0, booking.Store{}.DefineStock(ctx, db, "double", 1))
	for _, from := range []ical.Source{{Name: "site", Room: "flat", Grace: time.Hour}, {Name: "site", Stock: "double", Grace: time.Hour}} {
		must(0, booking.Retry(ctx, db, func(tx pgx.Tx) error {
			_, err := ical.Sync(ctx, tx, booking.Store{}, from, booking.MustRange(hour(0, 0).Start(), hour(99, 0).Start()), events)
			return err
		}))
	}
}
