// This program is built against the previous release, and keeps making every kind of call until
// its input ends. For each line of input it finishes another round on every
// connection, and prints "ok". It exits at the first wrong answer. Given "migrate" after
// the URL, it only runs that release's Migrate, and given "sync", one Sync.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/schema"
)

const callers = 4

var (
	ctx  = context.Background()
	none = booking.Details{}

	parts = []func(db *pgx.Conn, s booking.Store, n int){rooms, stocks, orders, stays}
)

const v = booking.AnyVersion

func main() {
	if len(os.Args) > 2 && os.Args[2] == "sync" {
		syncOnce(must(pgx.Connect(ctx, os.Args[1])))
		return
	} else if len(os.Args) > 2 {
		must(0, schema.Migrate(ctx, must(pgx.Connect(ctx, os.Args[1])), ""))
		return
	}
	var rounds [callers]atomic.Int64
	for i := range rounds {
		conn := must(pgx.Connect(ctx, os.Args[1]))
		s := booking.Store{MaxWait: time.Duration(i%2) * time.Minute}.For(fmt.Sprint("caller ", i))
		go func() {
			for ; ; rounds[i].Add(1) {
				for _, part := range parts {
					part(conn, s, int(rounds[i].Load()))
				}
			}
		}()
	}
	for input := bufio.NewScanner(os.Stdin); input.Scan(); fmt.Println("ok") {
		for i := range rounds {
			for begun := rounds[i].Load(); rounds[i].Load() < begun+2; {
				time.Sleep(time.Millisecond)
			}
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func expect(ok bool) {
	if !ok {
		log.Panic("a wrong answer")
	}
}

func refused[T any](_ T, err error) func(error) {
	return func(want error) {
		if !errors.Is(err, want) {
			log.Panicf("got %v, want %v", err, want)
		}
	}
}

// inTransaction does not retry, as the migration must not cause a deadlock.
func inTransaction(db *pgx.Conn, calls func(tx pgx.Tx)) {
	must(0, pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error { calls(tx); return nil }))
}

// hour is an hour of the nth round's day.
func hour(n, h int) booking.Range {
	start := time.Date(2100, 1, 1+n, h, 0, 0, 0, time.UTC)
	return booking.MustRange(start, start.Add(time.Hour))
}
