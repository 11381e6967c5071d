package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

// The table of growth runs each call at a size and at ten times that. It counts what the
// server does for it, as the clock is too noisy, and so needs a server on Linux.

const (
	growthName   = "growth"
	growthFactor = 10

	work   = 15  // the highest ratio where the size is the call's work
	unread = 1.5 // and where the call has no need to read it
)

// A dimension is a size that the cost of some calls can depend on. Its function stores what that takes, and measures them.
type dimension struct {
	name    string
	most    int // 0 for as many as -earlier says
	measure func(*rig)
}

// A rig is a schema, and a size. Its calls commit, except those that it measures. Its methods panic on an error.
type rig struct {
	booking.Store
	ctx   context.Context
	db    *pgxpool.Pool
	bench *bench
	n     int
	yield func(*row) bool
}

// A row is a call at one size, on a connection of its own.
type row struct {
	name      string
	limit     float64
	call      func(pgx.Tx)
	conn      *pgx.Conn
	relations []uint32
	ms, pages sample
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

type rigFailure struct{ error }

func check(err error) {
	if err != nil {
		panic(rigFailure{err})
	}
}

// rows empties the tables, and yields each call of a dimension when the tables are ready for it.
func (g rig) rows(d dimension, n int) iter.Seq[*row] {
	return func(yield func(*row) bool) {
		must(g.db.Exec(g.ctx, `set local search_path = `+g.Schema+`; drop table if exists invoice;
			truncate reservation, pool, stock, allotment, outbox, sync_source, sync_event restart identity cascade`))
		check(schema.SetOutbox(g.ctx, g.db, g.Schema, false))
		if d.most > 0 { // another tenant's bookings, so that the indexes are as deep at the small size as at the large one
			check(g.bench.fill(g.ctx, &site{schema: g.Schema, layout: libraryTables, rooms: roomNames(doubles), earlier: min(g.bench.earlier, 1000)}))
			g.Store = g.For(growthName)
		}
		g.n, g.yield = n, yield
		g.at(-1)
		d.measure(&g)
	}
}

func (g *rig) row(name string, limit float64, call func(tx pgx.Tx)) {
	// This clears away what the last row has rolled back. It leaves the statistics stale, as plans must be right even so.
	must(g.db.Exec(g.ctx, fmt.Sprintf("vacuum %[1]s.reservation, %[1]s.reservation_room, %[1]s.reservation_stock", g.Schema)))
	r := row{name: name, limit: limit, call: call, conn: must(pgx.ConnectConfig(g.ctx, g.db.Config().ConnConfig))}
	defer r.conn.Close(g.ctx)
	check(r.conn.QueryRow(g.ctx, "select array_agg(oid) from pg_class where relnamespace = $1::text::regnamespace", g.Schema).Scan(&r.relations))
	g.yield(&r)
}

// warmUp has the call's plans made, and returns the functions in which it spends most of its time.
func (r *row) warmUp(ctx context.Context) (profile string) {
	tx := must(r.conn.Begin(ctx))
	must(tx.Exec(ctx, "set local track_functions = 'all'"))
	r.call(tx)
	check(tx.QueryRow(ctx, `select string_agg(funcname || to_char(100 * share, ' FM990%'), ', ') from (
		select funcname, self_time / sum(self_time) over () as share from pg_stat_xact_user_functions order by 2 desc limit 3) top`).Scan(&profile))
	check(tx.Rollback(ctx))
	return profile
}

// run measures the call once, and rolls it back.
func (r *row) run(ctx context.Context) {
	const counters = `select split_part(pg_read_file('/proc/self/schedstat'), ' ', 1)::float8 / 1e6, sum(pg_stat_get_xact_blocks_fetched(oid))
		from unnest($1::oid[]) oid`
	var ms, pages [2]float64
	tx := must(r.conn.Begin(ctx))
	check(tx.QueryRow(ctx, counters, r.relations).Scan(&ms[0], &pages[0]))
	r.call(tx)
	check(tx.QueryRow(ctx, counters, r.relations).Scan(&ms[1], &pages[1]))
	check(tx.Rollback(ctx))
	r.ms, r.pages = append(r.ms, ms[1]-ms[0]), append(r.pages, max(pages[1]-pages[0], 1))
}

// at sets the clock to an hour.
func (g *rig) at(n int) { g.Now = func() time.Time { return hour(n).Start() } }

type growth struct {
	rows  table
	short int
}

func (b *bench) measureGrowth(ctx context.Context) (_ findings, err error) {
	defer func() {
		if stopped := recover(); stopped != nil {
			failure, ok := stopped.(rigFailure)
			if !ok {
				panic(stopped)
			}
			err = failure.error
		}
	}()
	var rigs [2]rig
	for i, name := range []string{"growth_small", "growth_large"} {
		rigs[i] = rig{Store: booking.Store{Schema: name}, ctx: ctx, db: b.admin, bench: b}
		check(schema.Migrate(ctx, b.admin, name))
	}
	f := &growth{rows: table{{"size", "call", "at most", "processor", "pages", "memory", "ms", "MB", "outcome"}}}
	for _, d := range dimensions {
		if !strings.Contains(d.name, b.row) {
			continue
		}
		most := cmp.Or(d.most, b.earlier)
		most = min(most, cmp.Or(growthFactor*b.size.attempts, most))
		size := fmt.Sprint(most, " ", d.name)
		b.progress.Printf("%s: %s", growthName, size)
		next, _ := iter.Pull(rigs[0].rows(d, most/growthFactor))
		for large := range rigs[1].rows(d, most) {
			small, _ := next()
			f.compare(ctx, size, small, large, b.repeats)
		}
		next() // which ends it
	}
	if len(f.rows) == 1 {
		return nil, fmt.Errorf("no size of the table of growth has %q in its name", b.row)
	}
	return f, nil
}

// compare runs the two sizes in turn, so that both meet the same noise.
func (f *growth) compare(ctx context.Context, size string, small, large *row, repeats int) {
	small.warmUp(ctx)
	profile := large.warmUp(ctx)
	for len(large.ms) < repeats || len(large.ms) < 7*repeats && large.ms.sum() < 500 {
		small.run(ctx)
		large.run(ctx)
	}
	peak := func(r *row) float64 { return float64(must(testdb.PeakMegabytes(ctx, r.conn))) }
	ratios, outcome := sample{large.ms.over(small.ms).median(), large.pages.over(small.pages).median(), peak(large) / peak(small)}, "met"
	if slices.Max(ratios) > large.limit {
		f.short, outcome = f.short+1, "short: "+profile
	}
	f.rows = append(f.rows, slices.Concat([]string{size, large.name, fmt.Sprint(large.limit, "x")},
		times(len(ratios), func(i int) string { return fmt.Sprintf("%.1fx", ratios[i]) }),
		[]string{fmt.Sprintf("%.1f", large.ms.median()), fmt.Sprint(peak(large)), outcome}))
}

func (f *growth) print(w io.Writer) {
	fmt.Fprintf(w, "\n### %s\n\nThe server's processor time, pages read and peak memory at a size, against a tenth of it. A row that falls short names its costliest functions.\n\n", growthName)
	f.rows.print(w, 2)
}

func (f *growth) goals() []goal {
	rows := len(f.rows) - 1
	return []goal{{growthName, "every row within its ratio", fmt.Sprintf("%d of %d", rows-f.short, rows), metIf(f.short == 0)}}
}
