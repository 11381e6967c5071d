package proof

import (
	"context"
	"errors"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

// drawBatched leaves the key off some requests. One that the Batcher sent twice would then book twice.
func (e *ordeal) drawBatched(d *drawing) op {
	q := d.request()
	if d.oneIn(3) {
		q.Details.IdempotencyKey = ""
	}
	o := alone(q)
	direct := o.call
	o.call = func(ctx context.Context, s booking.Store, db booking.Querier) reply {
		if db != nil { // the audit's
			return direct(ctx, s, db)
		}
		return replyOfOne(e.batcher.Book(ctx, s, q))
	}
	return o
}

// tryBatched can spoil only the caller's context. The spoiler sees to the statements.
func (e *ordeal) tryBatched(ctx context.Context, o op, d dice, spoil bool) (got reply, inDoubt bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if spoil {
		e.spoil(&attempt{cancel: cancel}, d)
	}
	got = o.run(ctx, booking.Store{}, nil)
	return got, errors.Is(got.Err, booking.ErrCommitUnknown)
}

// A spoiler is a Batcher's pool, on which the fault spoils every third statement.
type spoiler struct {
	*ordeal
	mu sync.Mutex
	dice
}

type scanFunc func(dest ...any) error

func (f scanFunc) Scan(dest ...any) error { return f(dest...) }

func (s *spoiler) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return scanFunc(func(dest ...any) error {
		conn, err := s.db.Acquire(ctx)
		if err != nil {
			return err
		}
		defer conn.Release()
		a := &attempt{conn: conn, cancel: func() {}, beforeCommit: func() {}}
		s.mu.Lock()
		if s.spoil != nil && s.oneIn(3) {
			s.spoil(a, s.dice)
		}
		s.mu.Unlock()
		if a.setting == "" {
			a.beforeCommit()
			return conn.QueryRow(ctx, sql, args...).Scan(dest...)
		}
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, "set local "+a.setting); err != nil {
				return err
			}
			return tx.QueryRow(ctx, sql, args...).Scan(dest...)
		})
	})
}
