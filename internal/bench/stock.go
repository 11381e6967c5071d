package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

const (
	stocksName = "stocks"
	rushName   = "ticket-rush"
)

// The baseline for a stock is a counter row. Each sale is for a stock of its own, named in the request's one room.
const (
	counterTables = `create table counter (name text primary key, capacity integer not null, sold integer not null default 0);
		create table sale (id bigint generated always as identity primary key, name text not null, title text not null)`

	// The sale shares the statement, so that the row is locked for as short a time as can be.
	countAndSell = `with counted as (update counter set sold = sold + 1 where name = $1 and sold + 1 <= capacity returning name)
		insert into sale (name, title) select name, $2 from counted returning id`

	// The same for a batch of $3 sales, of which it makes as many as fit. A counter that is sold out is not locked.
	countAndSellMany = `with fitting as (
			select name, least($3, capacity - sold) as n from counter where name = $1 and sold < capacity for no key update
		), counted as (
			update counter set sold = sold + n from fitting where counter.name = fitting.name
		), stored as (
			insert into sale (name, title) select name, $2 from fitting, generate_series(1, n))
		select coalesce(sum(n), 0) from fitting`
)

var (
	counter = &strategy{name: "counter", statements: []string{countAndSell},
		book: func(ctx context.Context, c caller, q request) error {
			return c.transact(ctx, pgx.ReadCommitted, q, func(tx pgx.Tx) error { return taken(tx.QueryRow(ctx, countAndSell, q.rooms[0], title)) })
		}}
	batchedCounter = &strategy{name: "counter-batched", shared: true, statements: []string{countAndSellMany},
		book: func(ctx context.Context, c caller, q request) error { return c.rows.book(ctx, c.db, q, sellMany) }}
	stockInTransaction = &strategy{name: "stock",
		book: func(ctx context.Context, c caller, q request) error {
			return c.transact(ctx, pgx.ReadCommitted, q, func(tx pgx.Tx) error {
				_, err := c.site.store().BookStock(ctx, tx, q.rooms[0], 1, q.during, booking.Details{Title: title})
				return c.verdictOf(err)
			})
		}}
	stockThroughBatcher = &strategy{name: "stock-batcher-keyed", shared: true,
		book: func(ctx context.Context, c caller, q request) error {
			store, details := keyedHold(c.site.store())
			_, err := c.batcher.Book(ctx, store, booking.Request{Stock: q.rooms[0], During: q.during, Details: details})
			return c.verdictOf(err)
		}}
)

// sellMany takes requests for one stock.
func sellMany(ctx context.Context, db booking.Querier, requests []request) ([]bool, error) {
	var sold int
	err := db.QueryRow(ctx, countAndSellMany, requests[0].rooms[0], title, len(requests)).Scan(&sold)
	return times(len(requests), func(i int) bool { return i < sold }), err
}

// A sale is a load on one stock, whose units are its places.
type sale struct {
	name, scenario string
	size
	linger func()
	ours   *strategy
	factor float64 // of the counter row's rate that it aims for
}

var sales = []sale{
	{name: "sell-out", scenario: stocksName, size: size{attempts: 2000, units: 2000, connections: 32}, ours: stockInTransaction, factor: 0.8},
	{name: "slow-buyers", scenario: stocksName, size: size{attempts: 256, units: 2000, connections: 32}, ours: stockInTransaction,
		linger: func() { time.Sleep(20 * time.Millisecond) }},
	{name: rushName, scenario: rushName, size: size{attempts: 40_000, units: 10_000, connections: 256}, ours: stockThroughBatcher},
}

// stockFindings are rows of figures, and the targets that they meet or miss.
type stockFindings struct {
	loads   table
	targets []goal
}

func (o options) wantsStocks() bool {
	return slices.Contains(o.scenarios, stocksName) || slices.Contains(o.scenarios, rushName)
}

func (f *stockFindings) goals() []goal { return f.targets }

func (f *stockFindings) print(w io.Writer) {
	fmt.Fprintf(w, "\n### %s\n\nCallers buy one place each, all for the same time.\n\n", stocksName)
	f.loads.print(w, 2)
}

func (b *bench) measureStocks(ctx context.Context) (findings, error) {
	at := b.site(stocksName, site{layout: libraryTables, rooms: roomNames(1), earlier: growthFactor})
	if err := b.load(ctx, []*site{at}); err != nil {
		return nil, err
	}
	if _, err := b.admin.Exec(ctx, "set local search_path = "+at.schema+"; "+counterTables); err != nil {
		return nil, err
	}
	f := &stockFindings{loads: table{{"load", "strategy", "attempts/s", "winners", "p99 ms"}}}
	for _, s := range sales {
		if !slices.Contains(b.scenarios, s.scenario) {
			continue
		}
		s.size = size{
			attempts: cmp.Or(b.size.attempts, s.attempts), units: cmp.Or(b.size.units, s.units),
			connections: cmp.Or(b.size.connections, s.connections),
		}
		entries := []entry{{strategy: s.ours}, {strategy: counter}}
		if s.ours.shared {
			entries = append(entries, entry{strategy: batchedCounter})
		}
		for repeat := range b.repeats {
			for i := range entries {
				e := &entries[(i+repeat)%len(entries)]
				t, err := b.sell(ctx, at, s, e.strategy)
				if err != nil {
					return nil, fmt.Errorf("%s: %s: %w", s.name, e.name, err)
				}
				b.progress.Printf("%s %d %-12s %6.0f attempts/s", s.name, repeat+1, e.name, t.rate())
				e.trials = append(e.trials, t)
			}
		}
		for _, e := range entries {
			p99 := each(e, func(t trial) float64 { return inMilliseconds(t.latencies).percentile(99) }).median()
			f.loads = append(f.loads, []string{s.name, e.name, e.rates().spread("%.0f"), strconv.Itoa(e.trials[0].winners), fmt.Sprintf("%.0f", p99)})
		}
		r := result{scenario: scenario{name: s.name}}
		for _, baseline := range entries[1:] {
			f.targets = append(f.targets, r.compare(entries[0], baseline, s.factor))
		}
	}
	return f, nil
}

// newStock defines a stock, and a counter of the same name.
func (b *bench) newStock(ctx context.Context, at *site, capacity int) (string, error) {
	b.stocks++
	name := "stock-" + strconv.Itoa(b.stocks)
	_, err := b.admin.Exec(ctx, "insert into "+at.schema+".counter (name, capacity) values ($1, $2)", name, capacity)
	return name, cmp.Or(err, at.store().DefineStock(ctx, b.admin, name, capacity))
}

// sell runs one strategy through a sale, after a small one to warm up. It fails unless just the right number are sold.
func (b *bench) sell(ctx context.Context, at *site, s sale, by *strategy) (t trial, err error) {
	connections := s.connections
	if by.shared {
		connections = sharedConnections
	}
	pool, err := b.connect(ctx, at, connections, nil, by.statements)
	if err != nil {
		return t, err
	}
	defer pool.Close()
	warmUp := size{attempts: s.connections * warmUpsPerConnection / 2, units: s.connections * warmUpsPerConnection / 4}
	for i, run := range []size{warmUp, s.size} {
		name, err := b.newStock(ctx, at, run.units)
		if err != nil {
			return t, err
		}
		q := request{rooms: []string{name}, during: hour(0)}
		if i > 0 {
			q.linger = s.linger
		}
		attempts, start := slices.Repeat([]attempt{{request: q}}, run.attempts), time.Now()
		drive(ctx, by, newCaller(pool, at), attempts, s.connections)
		t = trial{wall: time.Since(start)}
		if t.count(attempts); t.firstError != nil || t.winners != min(run.attempts, run.units) {
			return t, errors.Join(fmt.Errorf("%d of %d places were sold", t.winners, run.units), t.firstError)
		}
	}
	report, err := at.store().Verify(ctx, b.admin)
	if err == nil && !report.OK() {
		err = errors.New(report.String())
	}
	return t, err
}
