package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/testdb"
)

const (
	seatsName    = "seat-rush"
	hallSeats    = 2000
	seatCallers  = 256
	maxMegabytes = 150
)

// seatRush has a figure for each repeat.
type seatRush struct {
	seats                     int
	rates, parties, megabytes sample
}

// measureSeatRush lets callers hold four seats together through a Batcher, until the hall is sold out.
func (b *bench) measureSeatRush(ctx context.Context) (findings, error) {
	at := b.site(seatsName, site{layout: libraryTables, rooms: roomNames(1), earlier: growthFactor})
	if err := b.load(ctx, []*site{at}); err != nil {
		return nil, err
	}
	rush := &seatRush{seats: max(cmp.Or(b.size.units, hallSeats), rowLength)}
	for repeat := range b.repeats {
		b.progress.Printf("%s %d/%d", seatsName, repeat+1, b.repeats)
		if err := rush.run(ctx, b, at, hour(repeat)); err != nil {
			return nil, err
		}
	}
	return rush, nil
}

func (r *seatRush) run(ctx context.Context, b *bench, at *site, show booking.Range) error {
	pool, err := b.connect(ctx, at, sharedConnections, nil, nil)
	if err != nil {
		return err
	}
	defer pool.Close()
	batcher := booking.NewBatcher(pool)
	q := booking.Request{From: together(roomNames(r.seats)), During: show, Details: booking.Details{Hold: time.Hour}}

	var parties atomic.Int64
	var callers sync.WaitGroup
	errs, start := make([]error, cmp.Or(b.size.connections, seatCallers)), time.Now()
	for i := range errs {
		callers.Go(func() {
			err := failure(batcher.Book(ctx, at.store(), q))
			for ; err == nil; err = failure(batcher.Book(ctx, at.store(), q)) {
				parties.Add(1)
			}
			if !errors.Is(err, booking.ErrSoldOut) {
				errs[i] = err
			}
		})
	}
	callers.Wait()
	rate := float64(int(parties.Load())+len(errs)) / time.Since(start).Seconds()

	peak := 0
	for _, conn := range pool.AcquireAllIdle(ctx) {
		megabytes, err := testdb.PeakMegabytes(ctx, conn.Conn())
		conn.Release()
		peak, errs = max(peak, megabytes), append(errs, err)
	}
	r.rates, r.parties, r.megabytes = append(r.rates, rate), append(r.parties, float64(parties.Load())), append(r.megabytes, float64(peak))
	return errors.Join(errs...)
}

func (r *seatRush) print(w io.Writer) {
	fmt.Fprintf(w, "\n### %s\n\nCallers hold four seats together in a hall of %d, through a Batcher, until it is sold out.\n\n", seatsName, r.seats)
	table{{"answers/s", "parties", "backend's peak MB"}, {r.rates.spread("%.0f"), r.parties.spread("%.0f"), r.megabytes.spread("%.0f")}}.print(w, 0)
}

func (r *seatRush) goals() []goal {
	peak := r.megabytes.percentile(100)
	return []goal{{seatsName, fmt.Sprintf("a backend's memory: under %d MB", maxMegabytes), fmt.Sprintf("%.0f MB", peak), metIf(peak < maxMegabytes)}}
}
