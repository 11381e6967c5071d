package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/booking/booking"
)

const (
	seriesName   = "series"
	seriesDates  = 1000
	seriesRounds = 5
)

var seriesOperations = [...]string{"BookSeries", "MoveSeries", "CancelSeries"}

// seriesCalls books the dates, moves each into the next one's time, and cancels them.
type seriesCalls [len(seriesOperations)]func(context.Context) error

// seriesTimes has a median for each repeat, by operation.
type seriesTimes struct {
	dates int
	took  [len(seriesOperations)]sample
}

func seriesAt(db booking.Querier, at *site, dates []booking.Range) seriesCalls {
	var series booking.Series
	return seriesCalls{
		func(ctx context.Context) (err error) {
			series, err = at.store().BookSeries(ctx, db, at.rooms, dates, booking.AllOrNothing, booking.Details{Title: title})
			return err
		},
		func(ctx context.Context) error {
			_, err := at.store().MoveSeries(ctx, db, series.Dates[0].ID, booking.AnyVersion, booking.SeriesChange{Shift: day, Zone: time.UTC})
			return err
		},
		func(ctx context.Context) error {
			_, err := at.store().CancelSeries(ctx, db, series.Dates[0].ID, booking.AnyVersion)
			return err
		},
	}
}

func (b *bench) measureSeries(ctx context.Context) (findings, error) {
	t := seriesTimes{dates: min(cmp.Or(b.size.attempts, seriesDates), seriesDates)}
	at := b.site(seriesName, site{layout: libraryTables, rooms: roomNames(1), earlier: min(b.earlier, fewEarlier)})
	if err := b.load(ctx, []*site{at}); err != nil {
		return t, err
	}
	db, err := b.connect(ctx, at, 1, nil, nil)
	if err != nil {
		return t, err
	}
	defer db.Close()

	for repeat := range b.repeats {
		b.progress.Printf("%s %d/%d", seriesName, repeat+1, b.repeats)
		var took [len(seriesOperations)]sample
		for range seriesRounds {
			by := b.nextPeriod(time.Duration(t.dates) * day).Sub(epoch)
			dates := make([]booking.Range, t.dates)
			for i := range dates {
				dates[i] = shift(hour(24*i), by)
			}
			for op, call := range seriesAt(db, at, dates) {
				start := time.Now()
				if err := call(ctx); err != nil {
					return t, fmt.Errorf("%s: %w", seriesOperations[op], err)
				}
				took[op] = append(took[op], milliseconds(time.Since(start)))
			}
		}
		for op := range seriesOperations {
			t.took[op] = append(t.took[op], took[op].median())
		}
	}
	return t, nil
}

func (t seriesTimes) print(w io.Writer) {
	fmt.Fprintf(w, "\n### %s\n\nOne caller on a bare pool books, moves and cancels %d dates in one room.\n\n", seriesName, t.dates)
	rows := table{{"call", "ms"}}
	for op, name := range seriesOperations {
		rows = append(rows, []string{name, t.took[op].spread("%.0f")})
	}
	rows.print(w, 1)
}

func (seriesTimes) goals() []goal { return nil }
