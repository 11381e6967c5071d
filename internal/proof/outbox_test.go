package proof

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/schema"
)

func TestSoakWithTheOutbox(t *testing.T) {
	t.Parallel()
	require.NoError(t, soakWithDrainers(t, sabotaged(t), amount(1000, 20_000)))
}

const noticesInAnyOrder = `
	create or replace function fn.take_notice(p_tenant text, p_seq bigint, p_id bigint, p_version integer) returns json
	language sql as $$
		delete from booking.outbox where seq = (select seq from booking.outbox where seq = p_seq for update skip locked)
		returning fn.notice_json(outbox)
	$$`

func TestWithDrainersThatIgnoreEachOtherNoticesComeOutOfOrder(t *testing.T) {
	t.Parallel()
	assert.ErrorContains(t, untilRed(func(int) error {
		return soakWithDrainers(t, sabotaged(t, noticesInAnyOrder), 300)
	}), "out of order")
}

// soakWithDrainers runs the soak beside drainers, which store each notice in their own transaction.
func soakWithDrainers(t *testing.T, db *pgxpool.Pool, n int) error {
	const drainers = 3
	ctx, theirs := patience(t), openPool(t, db.Config().ConnString())
	require.NoError(t, schema.SetOutbox(ctx, db, "", true))
	_, err := db.Exec(ctx, "create table received (n bigint generated always as identity, notice text)")
	require.NoError(t, err)

	var l *ledger
	var done atomic.Bool
	var undone, killed atomic.Int64
	err = together(ctx, 1+drainers, func(ctx context.Context, worker int) (err error) {
		if worker == drainers {
			defer done.Store(true)
			l, err = soak(ctx, db, inSoak|inExchanges, 0, n)
			return err
		}
		for d := seeded(1, worker); ; {
			finished := done.Load()
			switch taken, err := drainOnce(ctx, theirs, d); {
			case errors.Is(err, errUndone):
				undone.Add(1)
			case hasState(err, pgerrcode.AdminShutdown):
				killed.Add(1)
			case err != nil || taken == 0 && finished:
				return err
			}
		}
	})
	if err != nil {
		return err
	}
	// A killed backend may have held the last notices while the others looked.
	for left := true; left; {
		if _, err := drainOnce(ctx, theirs, func(n int) int { return n / 2 }); err != nil {
			return err
		}
		require.NoError(t, db.QueryRow(ctx, "select exists (select from booking.outbox)").Scan(&left))
	}
	rows, _ := db.Query(ctx, "select notice::json from received order by n")
	notices, err := pgx.CollectRows(rows, pgx.RowTo[booking.Notice])
	require.NoError(t, err)
	t.Logf("%d notices; %d drains rolled back and %d killed", len(notices), undone.Load(), killed.Load())
	if undone.Load() == 0 || killed.Load() == 0 {
		return errors.New("no drainer was rolled back, or none killed")
	}
	return l.replay(ctx, db, notices)
}

var errUndone = errors.New("rolled back on purpose")

func drainOnce(ctx context.Context, db *pgxpool.Pool, d dice) (taken int, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		notices, err := booking.Store{}.Drain(ctx, tx, 1+d(30))
		if taken = len(notices); err != nil {
			return err
		}
		time.Sleep(time.Duration(d(40)) * time.Millisecond) // so that drainers overlap
		texts := make([]string, taken)
		for i, notice := range notices {
			texts[i] = asJSON(notice)
		}
		if _, err = tx.Exec(ctx, "insert into received (notice) select unnest($1::text[])", texts); err != nil || taken == 0 {
			return err
		}
		switch d(6) {
		case 0:
			return errUndone
		case 1:
			_, err = tx.Exec(ctx, "select pg_terminate_backend(pg_backend_pid())")
		}
		return err
	})
	return taken, err
}

// replay rebuilds the reservations and their histories from notices, and compares them with the tables.
func (l *ledger) replay(ctx context.Context, db booking.Querier, notices []booking.Notice) error {
	rebuilt, histories := map[booking.ID]booking.Reservation{}, map[booking.ID][]booking.Entry{}
	versions := 0
	for _, n := range notices {
		r := n.Reservation
		if r.Version != rebuilt[r.ID].Version+1 {
			return fmt.Errorf("out of order: version %d of reservation %d came after %d", r.Version, r.ID, rebuilt[r.ID].Version)
		}
		rebuilt[r.ID], histories[r.ID] = r, append(histories[r.ID], n.Entry)
		if _, written := l.written[version{id: r.ID, n: r.Version}]; written {
			versions++
		} else if n.Entry.Event != booking.EventDeleted || !l.deleted[r.ID] {
			return fmt.Errorf("phantom: no call committed %s", asJSON(n))
		}
	}
	if versions != len(l.written) {
		return fmt.Errorf("lost: %d versions were committed, and %d have notices", len(l.written), versions)
	}

	stored, err := everything(ctx, db, booking.Store{})
	if err != nil {
		return err
	}
	for _, r := range stored {
		history, err := scoped(booking.Store{}, r.Tenant).History(ctx, db, r.ID)
		if err != nil {
			return err
		}
		told := rebuilt[r.ID]
		if told.Status == booking.Held && r.Status == booking.Expired { // it has expired, and not been reaped
			told.Status = booking.Expired
		}
		if asJSON(told) != asJSON(r) || !reflect.DeepEqual(histories[r.ID], history) {
			return fmt.Errorf("notices give %s after %s, and the tables have %s after %s",
				asJSON(told), asJSON(histories[r.ID]), asJSON(r), asJSON(history))
		}
		delete(rebuilt, r.ID)
	}
	for _, r := range rebuilt { // those that have been purged or deleted
		if !slices.Contains([]booking.Status{booking.Cancelled, booking.Expired}, r.Status) {
			return fmt.Errorf("lost: reservation %d is gone, and its last notice has it %s", r.ID, r.Status)
		}
	}
	return nil
}
