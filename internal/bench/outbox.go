package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/schema"
)

const (
	outboxName     = "outbox"
	outboxAttempts = 4000
	outboxSpell    = 100 // bookings between two switches
	drainLimit     = 1000
	backlogParts   = 5
)

type outboxFindings struct {
	off, on sample // milliseconds for a booking, a median for each repeat
	backlog table
}

func (f outboxFindings) goals() []goal {
	return []goal{shown(outboxName, "Book with the outbox on: time", f.on.over(f.off).spread("%.2fx"))}
}

func (f outboxFindings) print(w io.Writer) {
	fmt.Fprintf(w, "\n### %s\n\nOne caller's everyday booking, in a transaction, takes %s ms with the outbox off and %s ms with it on.\n"+
		"Then a backlog is drained, %d at a time.\n\n", outboxName, f.off.spread("%.2f"), f.on.spread("%.2f"), drainLimit)
	f.backlog.print(w, 0)
}

// measureOutbox switches the outbox again and again on one site, so that on and off meet the same noise.
func (b *bench) measureOutbox(ctx context.Context) (_ findings, err error) {
	var f outboxFindings
	at := b.site(historyOwner, site{layout: libraryTables, rooms: roomNames(cmp.Or(b.size.units, everydaySize.units)), earlier: b.earlier})
	if err := b.load(ctx, []*site{at}); err != nil {
		return f, err
	}
	db, err := b.connect(ctx, at, 1, nil, nil)
	if err != nil {
		return f, err
	}
	defer db.Close()
	attempts := cmp.Or(b.size.attempts, outboxAttempts)
	spell, d := min(outboxSpell, max(attempts/2, 1)), draw{rooms: at.rooms, rand: rand.New(rand.NewPCG(4, 0))}
	for repeat := range b.repeats {
		b.progress.Printf("%s %d/%d", outboxName, repeat+1, b.repeats)
		var took [2]sample
		by := b.nextPeriod(90 * day).Sub(epoch)
		for n := range max(attempts/spell, 2) {
			if err := schema.SetOutbox(ctx, b.admin, at.schema, n%2 == 1); err != nil {
				return f, err
			}
			for range spell {
				q := everydayRequest(d)
				q.during = shift(q.during, by)
				start := time.Now()
				if err := inTransaction.book(ctx, newCaller(db, at), q); err == nil {
					took[n%2] = append(took[n%2], milliseconds(time.Since(start)))
				} else if !errors.Is(err, errRefused) {
					return f, err
				}
			}
		}
		f.off, f.on = append(f.off, took[0].median()), append(f.on, took[1].median())
	}
	if err := schema.SetOutbox(ctx, b.admin, at.schema, false); err != nil {
		return f, err
	}
	f.backlog, err = b.drainBacklog(ctx, at, db)
	return f, err
}

// drainBacklog files a notice for each earlier booking, and times each part of draining them.
func (b *bench) drainBacklog(ctx context.Context, at *site, db *pgxpool.Pool) (table, error) {
	_, err := b.admin.Exec(ctx, fmt.Sprintf(`truncate %[1]s.outbox;
		insert into %[1]s.outbox (tenant, reservation_id, version, event, happened_at, status, rooms,
			starts_at, ends_at, buffer_before, buffer_after, created_at, title, owner)
		select tenant, id, version, 'booked', created_at, 'confirmed', '{room}', starts_at, ends_at, '0', '0', created_at, title, owner
		from %[1]s.reservation limit %[2]d`, at.schema, b.earlier))
	if err != nil {
		return nil, err
	}
	rows, drained := table{{"drained", "notices/s", "heap MB", "backend MB"}}, 0
	for part := 1; part <= backlogParts; part++ {
		start, before := time.Now(), drained
		for until := b.earlier * part / backlogParts; drained < until; {
			var notices []booking.Notice
			err := booking.Retry(ctx, db, func(tx pgx.Tx) (err error) {
				notices, err = at.store().Drain(ctx, tx, min(drainLimit, until-drained))
				return err
			})
			if err != nil {
				return nil, err
			} else if len(notices) == 0 {
				return nil, fmt.Errorf("only %d of %d notices came", drained, b.earlier)
			}
			drained += len(notices)
		}
		rate := float64(drained-before) / time.Since(start).Seconds()
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		var backend float64
		if err := db.QueryRow(ctx, "select sum(total_bytes) from pg_backend_memory_contexts").Scan(&backend); err != nil {
			return nil, err
		}
		rows = append(rows, []string{
			fmt.Sprint(drained), fmt.Sprintf("%.0f", rate), fmt.Sprintf("%.1f", float64(memory.HeapAlloc)/1e6), fmt.Sprintf("%.1f", backend/1e6),
		})
	}
	return rows, nil
}
