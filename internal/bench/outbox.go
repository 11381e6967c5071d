package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/booking/booking/schema"
)

const (
	outboxName     = "outbox"
	outboxAttempts = 4000
	outboxSpell    = 100 // bookings between two switches
)

type outboxFindings struct {
	off, on sample // milliseconds for a booking, a median for each repeat
}

func (f outboxFindings) goals() []goal {
	return []goal{shown(outboxName, "Book with the outbox on: time", f.on.over(f.off).spread("%.2fx"))}
}

func (f outboxFindings) print(w io.Writer) {
	fmt.Fprintf(w, "\n### %s\n\nOne caller's everyday booking, in a transaction, takes %s ms with the outbox off and %s ms with it on.\n",
		outboxName, f.off.spread("%.2f"), f.on.spread("%.2f"))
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
	return f, schema.SetOutbox(ctx, b.admin, at.schema, false)
}
