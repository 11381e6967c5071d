package proof

import (
	"context"
	"errors"
	"time"

	"github.com/booking/booking"
)

// These two stand for the only kinds of ErrInvalid that a drawn call may get.
var (
	errOverlapsItself = errors.New("the series would overlap itself")
	errNotInSeries    = errors.New("not a date of a series")
)

func several(all []booking.Reservation, err error) reply {
	var invalid *booking.InvalidError
	if errors.As(err, &invalid) {
		switch invalid.Field {
		case "dates", "SeriesChange":
			err = errOverlapsItself
		case "id":
			err = errNotInSeries
		}
	}
	return reply{Reservations: all, Err: err}
}

func drawBookSeries(d *drawing) op {
	rooms, dates, details := d.oneOrLinked(), d.dates(), d.details()
	on := oneOf(d.dice, booking.AllOrNothing, booking.SkipClashes)
	return op{
		args: []any{rooms, dates, on, details}, key: details.IdempotencyKey,
		width: len(rooms), dates: len(dates),
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			series, err := s.BookSeries(ctx, db, rooms, dates, on, details)
			got := several(series.Dates, err)
			got.Skipped = series.Skipped
			return got
		},
		expect: func(v view) reply { return v.bookSeries(rooms, dates, on, details) },
	}
}

func drawCancelSeries(d *drawing) op {
	id, version := d.target(wasLiveDate)
	return op{
		args: []any{id, version},
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return several(s.CancelSeries(ctx, db, id, version))
		},
		expect: func(v view) reply { return several(v.cancelSeries(id, version)) },
	}
}

func drawMoveSeries(d *drawing) op {
	id, version := d.target(wasLiveDate)
	var to booking.SeriesChange
	if d.oneIn(3) {
		to.Rooms = d.oneOrLinked()
	}
	if d.oneIn(3) {
		to.Length = cell + d.cells(4)
	}
	if to.Rooms == nil && to.Length == 0 || d.oneIn(2) {
		to.Shift = oneOf[time.Duration](d.dice, 1, -1) * (cell + d.cells(6))
	}
	return op{
		args: []any{id, version, to}, width: len(to.Rooms),
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			return several(s.MoveSeries(ctx, db, id, version, to))
		},
		expect: func(v view) reply { return several(v.moveSeries(id, version, to)) },
	}
}

func drawSwap(d *drawing) op {
	what := oneOf(d.dice, booking.TradeRooms, booking.TradeTimes, booking.TradeRooms|booking.TradeTimes)
	x, xVersion := d.target(wasLive)
	tenant := d.tenant
	y, yVersion := d.target(func(r booking.Reservation) bool { return wasLive(r) && r.ID != x && r.Tenant == tenant })
	if x == y {
		y++
	}
	return op{
		args: []any{what, x, xVersion, y, yVersion}, tradesRooms: what&booking.TradeRooms != 0,
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			newX, newY, err := s.Swap(ctx, db, what, x, xVersion, y, yVersion)
			if err != nil {
				return reply{Err: err}
			}
			return reply{Reservations: []booking.Reservation{newX, newY}}
		},
		expect: func(v view) reply { return several(v.swap(what, x, xVersion, y, yVersion)) },
	}
}
