package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/booking/booking"
)

const (
	importName  = "import"
	importSize  = 30_000
	importChunk = 1000
	importRooms = 1000
)

// An importer stores a chunk of bookings, none of which clash.
type importer struct {
	*strategy
	store func(ctx context.Context, c caller, first int, chunk []request) error
}

func importByLibrary(ctx context.Context, c caller, first int, chunk []request) error {
	requests := make([]booking.Request, len(chunk))
	for i, q := range chunk {
		requests[i] = q.toLibrary(booking.Details{Title: title, Ref: strconv.Itoa(first + i)})
	}
	return bookEach(ctx, c.site.store(), c.db, requests)
}

// bookEach fails if any request is refused.
func bookEach(ctx context.Context, s booking.Store, db booking.Querier, requests []booking.Request) error {
	results, err := s.BookEach(ctx, db, requests)
	for _, r := range results {
		err = cmp.Or(err, r.Err)
	}
	return err
}

var importers = [...]importer{
	{&strategy{name: "BookEach", layout: libraryTables}, importByLibrary},
	{textbook, func(ctx context.Context, c caller, _ int, chunk []request) (err error) {
		for _, q := range chunk {
			err = cmp.Or(err, textbook.book(ctx, c, q))
		}
		return err
	}},
	{multiRow, func(ctx context.Context, c caller, _ int, chunk []request) error {
		booked, err := insertMany(ctx, c.db, chunk)
		if slices.Contains(booked, false) {
			return errRefused
		}
		return err
	}},
}

// importTimes has each importer's milliseconds for each chunk, and the memory in use after each of the library's.
type importTimes struct {
	size               int
	took               [len(importers)]sample
	goHeap, serverHeap sample
}

func (o options) wantsImport() bool {
	return slices.Contains(o.scenarios, importName) && o.wants(textbook)
}

// measureImport alternates between the importers chunk by chunk, so that all meet the same noise. It runs once.
func (b *bench) measureImport(ctx context.Context) (_ findings, err error) {
	var t importTimes
	t.size = cmp.Or(b.size.attempts, importSize)
	rooms := roomNames(cmp.Or(b.size.units, importRooms))
	var callers [len(importers)]caller
	for i, im := range importers {
		at := b.site(importName+strconv.Itoa(i), site{layout: im.layout, rooms: rooms, earlier: min(b.earlier, fewEarlier)})
		if err := b.load(ctx, []*site{at}); err != nil {
			return t, err
		}
		db, err := b.connect(ctx, at, 1, im.settings, im.statements)
		if err != nil {
			return t, err
		}
		defer db.Close()
		callers[i] = newCaller(db, at)
	}

	for first := 0; first < t.size; first += importChunk {
		if first%(10*importChunk) == 0 {
			b.progress.Printf("%s %d/%d", importName, first, t.size)
		}
		var chunk []request
		for n := first; n < min(first+importChunk, t.size); n++ {
			chunk = append(chunk, request{rooms: rooms[n%len(rooms):][:1], during: hour(n / len(rooms))})
		}
		for i, im := range importers {
			start := time.Now()
			if err := im.store(ctx, callers[i], first, chunk); err != nil {
				return t, fmt.Errorf("%s: %w", im.name, err)
			}
			t.took[i] = append(t.took[i], milliseconds(time.Since(start)))
		}
		err = errors.Join(err, t.weigh(ctx, callers[0].db))
	}
	return t, err
}

func (t *importTimes) weigh(ctx context.Context, db booking.Querier) error {
	var heap runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&heap)
	var server float64
	err := db.QueryRow(ctx, "select sum(total_bytes)::float8 from pg_backend_memory_contexts").Scan(&server)
	t.goHeap, t.serverHeap = append(t.goHeap, float64(heap.HeapAlloc)), append(t.serverHeap, server)
	return err
}

func (t importTimes) print(w io.Writer) {
	fmt.Fprintf(w, "\n### %s\n\nOne connection stores %d bookings, in chunks of %d.\n\n", importName, t.size, importChunk)
	rows := table{{"strategy", "bookings/s", "p99 ms a chunk"}}
	for i, im := range importers {
		rows = append(rows, []string{im.name, fmt.Sprintf("%.0f", float64(t.size)/t.took[i].sum()*1000), fmt.Sprintf("%.0f", t.took[i].percentile(99))})
	}
	rows.print(w, 1)
}

func (t importTimes) goals() []goal {
	against := func(i int) sample { return sample{t.took[i].sum() / t.took[0].sum()} }
	growth := func(what string, bytes sample) goal {
		early, late := bytes[len(bytes)/10], bytes[len(bytes)-1]
		return shown(importName, what+" memory at the end, against that after a tenth", fmt.Sprintf("%.2fx (%.1f MB)", late/early, late/1e6))
	}
	return []goal{
		shown(importName, "BookEach against textbook", against(1).spread("%.2fx")),
		shown(importName, "BookEach against multi-row", against(2).spread("%.2fx")),
		growth("Go", t.goHeap), growth("server", t.serverHeap),
	}
}
