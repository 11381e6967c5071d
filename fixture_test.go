package booking_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/internal/testdb"
)

// patience bounds a wait for something that must happen. It measures nothing.
const patience = 30 * time.Second

var (
	monday = time.Date(2027, 6, 7, 0, 0, 0, 0, time.UTC)
	none   = booking.Details{}
)

// at is an hour of Monday; 24 and more run on into the following days.
func at(hour float64) time.Time {
	return monday.Add(time.Duration(hour * float64(time.Hour)).Round(time.Second))
}

func hours(from, to float64) booking.Range { return booking.MustRange(at(from), at(to)) }

func rooms(names ...string) []string { return names }

func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("%s%d", prefix, i+1)
	}
	return names
}

func ids(rs []booking.Reservation) []booking.ID {
	list := make([]booking.ID, len(rs))
	for i, r := range rs {
		list[i] = r.ID
	}
	return list
}

// A fixture is one test's database. The invariants are checked when the test ends.
type fixture struct {
	*require.Assertions
	t     *testing.T
	ctx   context.Context
	db    *pgxpool.Pool
	s     booking.Store
	torn  bool // the test breaks the invariants on purpose
	citus bool // db is a Citus coordinator
}

func setup(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	if testdb.OnCitus() {
		return setupOnCitus(t)
	}
	return setupOn(t, bookingtest.NewPool(t), booking.Store{})
}

func setupOn(t *testing.T, db *pgxpool.Pool, s booking.Store) *fixture {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	f := &fixture{Assertions: require.New(t), t: t, ctx: ctx, db: db, s: s}
	t.Cleanup(func() {
		defer cancel()
		if !f.torn {
			bookingtest.AssertInvariants(t, db, s)
		}
		if *sqlCover {
			coverage.add(t, db)
		}
	})
	return f
}

// connect opens a pool with settings of its own.
func connect(t *testing.T, url string, configure func(*pgxpool.Config)) *pgxpool.Pool {
	t.Helper()
	config, err := pgxpool.ParseConfig(url)
	require.NoError(t, err)
	config.MaxConns = 8
	configure(config)
	db, err := pgxpool.NewWithConfig(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db
}

// freeze gives the Store a settable clock.
func (f *fixture) freeze() *bookingtest.Clock {
	clock := bookingtest.NewClock(at(0))
	f.s.Now = clock.Now
	return clock
}

func (f *fixture) must(r booking.Reservation, err error) booking.Reservation {
	f.t.Helper()
	f.NoError(err)
	return r
}

// failure keeps only a call's error.
func failure[T any](_ T, err error) error { return err }

func (f *fixture) book(room string, from, to float64) booking.Reservation {
	f.t.Helper()
	return f.must(f.s.Book(f.ctx, f.db, room, hours(from, to), none))
}

func (f *fixture) get(id booking.ID) booking.Reservation {
	f.t.Helper()
	return f.must(f.s.Get(f.ctx, f.db, id))
}

// blockedBy requires that a booking is refused because of the given reservation.
func (f *fixture) blockedBy(blocker booking.ID, room string, from, to float64) {
	f.t.Helper()
	f.Equal(blocker, f.conflict(failure(f.s.Book(f.ctx, f.db, room, hours(from, to), none))).With)
}

func (f *fixture) conflict(err error) booking.ConflictError {
	f.t.Helper()
	var conflict *booking.ConflictError
	f.ErrorIs(err, booking.ErrAlreadyBooked)
	f.ErrorAs(err, &conflict)
	return *conflict
}

func (f *fixture) invalid(field string, err error) {
	f.t.Helper()
	var invalid *booking.InvalidError
	f.ErrorIs(err, booking.ErrInvalid)
	f.ErrorAs(err, &invalid)
	f.Equal(field, invalid.Field, invalid.Error())
}

func (f *fixture) exec(sql string, args ...any) {
	f.t.Helper()
	f.NoError(failure(f.db.Exec(f.ctx, testdb.Stamped(sql), args...)))
}

func scalar[T any](f *fixture, db booking.Querier, sql string, args ...any) (value T) {
	f.t.Helper()
	f.NoError(db.QueryRow(f.ctx, testdb.Stamped(sql), args...).Scan(&value))
	return value
}

func (f *fixture) count(from string) int {
	f.t.Helper()
	return scalar[int](f, f.db, "select count(*) from "+from)
}

func (f *fixture) begin() pgx.Tx { return f.beginAt(pgx.ReadCommitted) }

// beginAt starts a transaction and fixes its snapshot, where it keeps one.
func (f *fixture) beginAt(level pgx.TxIsoLevel) pgx.Tx {
	f.t.Helper()
	tx, err := f.db.BeginTx(f.ctx, pgx.TxOptions{IsoLevel: level})
	f.NoError(err)
	f.t.Cleanup(func() { _ = tx.Rollback(f.ctx) })
	f.NoError(failure(tx.Exec(f.ctx, "select 1")))
	if f.citus && level != pgx.ReadCommitted { // a worker takes its own snapshot, when it is first used
		f.ErrorIs(failure(f.s.Get(f.ctx, tx, -1)), booking.ErrNotFound)
	}
	return tx
}

// open books a room in a transaction that it leaves open.
func (f *fixture) open(room string, from, to float64) (pgx.Tx, booking.Reservation) {
	f.t.Helper()
	tx := f.begin()
	return tx, f.must(f.s.Book(f.ctx, tx, room, hours(from, to), none))
}

// An op is one call, which a test can run in a transaction of its choosing.
type op func(tx booking.Querier) (booking.Reservation, error)

func (f *fixture) booking(room string, from, to float64) op {
	return func(tx booking.Querier) (booking.Reservation, error) {
		return f.s.Book(f.ctx, tx, room, hours(from, to), none)
	}
}

// watched begins a transaction, and returns a function that lists the losses and timeouts of its calls so far.
// The attempt loop reports each to a session that asks for debug messages.
func (f *fixture) watched() (tx pgx.Tx, setbacks func() []string) {
	f.t.Helper()
	var heard []string
	var mu sync.Mutex
	config := f.db.Config().ConnConfig
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) {
		if strings.HasPrefix(n.Message, "booking: setback") {
			mu.Lock()
			defer mu.Unlock()
			heard = append(heard, n.Message)
		}
	}
	conn, err := pgx.ConnectConfig(f.ctx, config)
	f.NoError(err)
	f.t.Cleanup(func() { _ = conn.Close(f.ctx) })
	tx, err = conn.Begin(f.ctx)
	f.NoError(err)
	f.NoError(failure(tx.Exec(f.ctx, "set local client_min_messages = debug1")))
	return tx, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return heard
	}
}

// withoutWaiting runs a call that must not wait for an open transaction, however briefly.
// Such a wait can end only in a timeout.
func (f *fixture) withoutWaiting(call op) (booking.Reservation, error) {
	f.t.Helper()
	tx, setbacks := f.watched()
	f.NoError(failure(tx.Exec(f.ctx, "set local lock_timeout = '5s'")))
	r, err := call(tx)
	f.NotErrorIs(err, booking.ErrBusy)
	f.NotContains(strings.Join(setbacks(), "\n"), "(rival)")
	f.NoError(tx.Commit(f.ctx))
	return r, err
}

type outcome struct {
	booking.Reservation
	err error
}

// waiting starts a call, and returns once it waits for rival. The function that
// it returns gives the call's result, and commits it.
func (f *fixture) waiting(rival pgx.Tx, call op) func() (booking.Reservation, error) {
	f.t.Helper()
	tx := f.begin()
	result := f.waitingIn(tx, rival, call)
	return func() (booking.Reservation, error) {
		r, err := result()
		f.NoError(tx.Commit(f.ctx))
		return r, err
	}
}

func (f *fixture) waitingIn(tx, rival pgx.Tx, call op) func() (booking.Reservation, error) {
	f.t.Helper()
	done := make(chan outcome, 1)
	go func() {
		r, err := call(tx)
		done <- outcome{r, err}
	}()
	f.untilBlocked(tx, rival, done)
	return func() (booking.Reservation, error) {
		o := <-done
		return o.Reservation, o.err
	}
}

// untilBlocked returns once tx waits for rival, or for anyone if that is nil, and fails if done gets an outcome first.
func (f *fixture) untilBlocked(tx, rival pgx.Tx, done <-chan outcome) {
	f.t.Helper()
	blocked := "select exists (select from unnest(pg_blocking_pids($1)) pid where $2::int in (pid, 0))"
	if f.citus {
		blocked = blockedOnCitus
	}
	pid, rivalPID := tx.Conn().PgConn().PID(), uint32(0)
	if rival != nil {
		rivalPID = rival.Conn().PgConn().PID()
	}
	for start := time.Now(); !scalar[bool](f, f.db, blocked, pid, rivalPID); time.Sleep(time.Millisecond) {
		f.Empty(done, "the call returned without waiting")
		f.Less(time.Since(start), patience, "the call never waited for its rival")
	}
}

// race releases n callers together, each in a transaction of its own, and
// returns the winners. Every loser must have one of the given refusals.
func (f *fixture) race(n int, call func(i int, tx booking.Querier) (booking.Reservation, error), refusals ...error) []booking.Reservation {
	f.t.Helper()
	outcomes, start := make([]outcome, n), make(chan struct{})
	var callers sync.WaitGroup
	for i := range outcomes {
		callers.Go(func() {
			<-start
			outcomes[i].err = pgx.BeginFunc(f.ctx, f.db, func(tx pgx.Tx) (err error) {
				outcomes[i].Reservation, err = call(i, tx)
				return err
			})
		})
	}
	close(start)
	callers.Wait()

	var winners []booking.Reservation
	for _, o := range outcomes {
		if o.err == nil {
			winners = append(winners, o.Reservation)
			continue
		}
		f.Condition(func() (expected bool) {
			for _, refusal := range refusals {
				expected = expected || errors.Is(o.err, refusal)
			}
			return expected
		}, "unexpected error: %v", o.err)
	}
	return winners
}

// deadlocks returns the server's count for this database. A backend reports its
// count for certain only as it exits, so the pool's connections are closed first.
func (f *fixture) deadlocks() int {
	f.t.Helper()
	if f.citus {
		return f.deadlocksOnCitus()
	}
	f.db.Reset()
	const others = `select count(*) from pg_stat_activity
		where datname = current_database() and backend_type = 'client backend' and pid <> pg_backend_pid()`
	for start := time.Now(); scalar[int](f, f.db, others) > 0; time.Sleep(5 * time.Millisecond) {
		f.Less(time.Since(start), patience)
	}
	return scalar[int](f, f.db, "select deadlocks from pg_stat_database where datname = current_database()")
}
