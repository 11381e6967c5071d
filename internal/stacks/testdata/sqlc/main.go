// This program uses the code that sqlc generates from the manual's recipe, in one transaction with a booking.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/jackc/pgx/v5"

	"example.test/app/db"
	"github.com/booking/booking"
)

func main() {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	queries, ten := db.New(conn), time.Date(2027, time.June, 7, 10, 0, 0, 0, time.UTC)
	err = booking.Retry(ctx, conn, func(tx pgx.Tx) error {
		r, err := booking.Book(ctx, tx, "A", booking.MustRange(ten, ten.Add(time.Hour)), booking.Details{})
		if err != nil {
			return err
		}
		return queries.WithTx(tx).CreateOrder(ctx, int64(r.ID))
	})
	if err != nil {
		log.Fatal(err)
	}
	orders, err := queries.OrdersWithin(ctx, booking.MustRange(ten, ten.AddDate(0, 0, 1)))
	if err != nil {
		log.Fatal(err)
	}
	for _, order := range orders {
		var during booking.Range = order.During
		fmt.Println("order", order.ID, "has", order.Rooms, during)
	}
}
