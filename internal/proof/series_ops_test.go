package proof

import (
	"context"
	"time"

	"github.com/booking/booking"
)

func drawBookSeries(d *drawing) op {
	rooms, dates, details := d.oneOrLinked(), d.dates(), d.details()
	on := oneOf(d.dice, booking.AllOrNothing, booking.SkipClashes)
	return op{
		args: []any{rooms, dates, on, details}, key: details.IdempotencyKey,
		width: len(rooms), dates: len(dates),
		call: func(ctx context.Context, s booking.Store, db booking.Querier) reply {
			series, err := s.BookSeries(ctx, db, rooms, dates, on, details)
			got := replyOf(series.Dates, err)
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
			return replyOf(s.CancelSeries(ctx, db, id, version))
		},
		expect: func(v view) reply { return replyOf(v.cancelSeries(id, version)) },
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
			return replyOf(s.MoveSeries(ctx, db, id, version, to))
		},
		expect: func(v view) reply { return replyOf(v.moveSeries(id, version, to)) },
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
				return replyOf(nil, err)
			}
			return reply{Reservations: []booking.Reservation{newX, newY}}
		},
		expect: func(v view) reply { return replyOf(v.swap(what, x, xVersion, y, yVersion)) },
	}
}
