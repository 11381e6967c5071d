package environment

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jackc/puddle/v2"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
	. "github.com/booking/booking/internal/suite/fixture"
)

// wrapper hides what kind of Querier it has.
type wrapper struct{ booking.Querier }

// queriers returns one of each kind, on connections of their own.
func queriers(f *Fixture) (commitAtOnce, transactions map[string]booking.Querier) {
	acquire := func() *pgxpool.Conn {
		conn := Read(f.DB.Acquire(f.Ctx))(f, func() {})
		f.T.Cleanup(conn.Release)
		return conn
	}
	db := stdlib.OpenDB(*f.DB.Config().ConnConfig)
	f.T.Cleanup(func() { _ = db.Close() })
	sqlConn := func(first string) *sql.Conn {
		conn := Read(db.Conn(f.Ctx))(f, func() {})
		f.T.Cleanup(func() { _ = conn.Close() })
		f.NoError(Failure(conn.ExecContext(f.Ctx, first)))
		return conn
	}
	sqlTx := Read(db.BeginTx(f.Ctx, nil))(f, func() {})
	f.T.Cleanup(func() { _ = sqlTx.Rollback() })
	return map[string]booking.Querier{
			"pool": f.DB, "pool's connection": acquire(), "connection": acquire().Conn(),
			"wrapper": wrapper{f.DB}, "embedded pool": struct{ *pgxpool.Pool }{f.DB},
			"sql.DB": booking.FromSQL(db), "sql.Conn": booking.FromSQL(sqlConn("select 1")),
		}, map[string]booking.Querier{
			"pgx.Tx": f.Begin(), "embedded pgx.Tx": struct{ pgx.Tx }{f.Begin()}, "connection after BEGIN": f.Begin().Conn(),
			"sql.Tx": booking.FromSQL(sqlTx), "sql.Conn after BEGIN": booking.FromSQL(sqlConn("begin")),
		}
}

// A deadline is a context that runs out when the test says so.
type deadline struct {
	context.Context
	pass context.CancelFunc
}

func (d deadline) Err() error {
	if d.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

// timeOut makes a call, and lets its context run out once it waits for a lock that a rival takes.
func timeOut(f *Fixture, call func(context.Context) error) error {
	rival, done := f.Begin(), make(chan error)
	f.NoError(Failure(rival.Exec(f.Ctx, "lock table booking.reservation"))) // on Citus, a call waits for this one on the coordinator
	locked := Scalar[time.Time](f, rival, "select clock_timestamp()")       // an earlier call may still be running
	var ctx deadline
	ctx.Context, ctx.pass = context.WithCancel(f.Ctx)
	go func() { done <- call(ctx) }()
	const waiters = "select count(*) from pg_stat_activity where $1 = any (pg_blocking_pids(pid)) and query_start > $2"
	f.Eventually(func() bool { return Scalar[int](f, f.DB, waiters, rival.Conn().PgConn().PID(), locked) > 0 }, Patience, time.Millisecond)
	ctx.pass()
	defer func() { f.NoError(rival.Rollback(f.Ctx)) }()
	return <-done
}

func TestAWriteThatTimesOutIsInDoubtUnlessItIsInATransaction(t *testing.T) {
	f := Setup(t)
	commitAtOnce, transactions := queriers(f)
	for inDoubt, all := range map[bool]map[string]booking.Querier{true: commitAtOnce, false: transactions} {
		for name, db := range all {
			err := timeOut(f, func(ctx context.Context) error {
				return Failure(f.S.Book(ctx, db, name, Hours(10, 11), None))
			})
			f.Equal(inDoubt, errors.Is(err, booking.ErrCommitUnknown), "%s: %v", name, err)
			f.ErrorIs(err, context.DeadlineExceeded, name)
		}
	}
}

func TestAJobThatTimesOutIsInDoubtAndAReadIsNot(t *testing.T) {
	f := Setup(t)
	for name, c := range map[string]struct {
		call    func(context.Context) error
		inDoubt bool
	}{
		"Reap":        {func(ctx context.Context) error { return Failure(f.S.Reap(ctx, f.DB, 1)) }, true},
		"Purge":       {func(ctx context.Context) error { return Failure(f.S.Purge(ctx, f.DB, At(0), 1)) }, true},
		"RepairDrift": {func(ctx context.Context) error { return Failure(f.S.RepairDrift(ctx, f.DB)) }, true},
		"Get":         {func(ctx context.Context) error { return Failure(f.S.Get(ctx, f.DB, 1)) }, false},
	} {
		err := timeOut(f, c.call)
		f.Error(err, name)
		f.Equal(c.inDoubt, errors.Is(err, booking.ErrCommitUnknown), "%s: %v", name, err)
	}
}

func TestAWriteThatWasNeverSentIsNotInDoubt(t *testing.T) {
	f := Setup(t)
	small := Connect(t, f.DB.Config().ConnString(), func(c *pgxpool.Config) { c.MaxConns = 1 })
	only := Read(small.Acquire(f.Ctx))(f, func() {})
	ctx, cancel := context.WithTimeout(f.Ctx, 10*time.Millisecond)
	defer cancel()
	exhausted := Failure(f.S.Book(ctx, small, "A", Hours(10, 11), None))
	ended := Failure(f.S.Book(ctx, wrapper{f.DB}, "A", Hours(10, 11), None))
	only.Release()
	small.Close()
	closedSQL := stdlib.OpenDBFromPool(f.DB)
	f.NoError(closedSQL.Close())

	for err, want := range map[error]string{
		exhausted: "deadline exceeded", ended: "deadline exceeded",
		Failure(booking.NewBatcher(small).Book(f.Ctx, f.S, Asking("A", 10, 11))):          puddle.ErrClosedPool.Error(),
		Failure(booking.NewBatcher(wrapper{small}).Book(f.Ctx, f.S, Asking("A", 10, 11))): puddle.ErrClosedPool.Error(),
		Failure(f.S.Book(f.Ctx, booking.FromSQL(closedSQL), "A", Hours(10, 11), None)):    "database is closed",
	} {
		f.ErrorContains(err, want)
		f.NotErrorIs(err, booking.ErrCommitUnknown)
	}
	f.Zero(f.Count("booking.reservation"))
}

func TestDrainLockAndSyncNeedATransactionAndABatcherMustNotHaveOne(t *testing.T) {
	f := Setup(t)
	f.SetOutbox(true)
	x := f.Book("A", 10, 11)
	commitAtOnce, transactions := queriers(f)
	for _, db := range commitAtOnce {
		f.Invalid("tx", Failure(f.S.Drain(f.Ctx, db, 1)))
		f.Invalid("tx", Failure(f.S.Lock(f.Ctx, db, []booking.ID{x.ID})))
		f.Invalid("tx", Failure(ical.Sync(f.Ctx, db, f.S, ical.Source{Name: "site", Room: "B"}, Hours(0, 24), nil)))
	}
	for _, tx := range transactions {
		f.Invalid("db", Failure(booking.NewBatcher(tx).Book(f.Ctx, f.S, Asking("B", 10, 11))))
	}
	f.Equal(1, f.Count("booking.outbox"))
	f.Equal(1, f.Count("booking.reservation"))

	for name, db := range commitAtOnce {
		f.Must(booking.NewBatcher(db).Book(f.Ctx, f.S, Asking(name, 10, 11)))
	}
	for name, tx := range transactions {
		f.NoError(Failure(f.S.Drain(f.Ctx, tx, 1)), name)
	}
}

func TestAnErrorFromTheApplicationsTriggerComesAsItIs(t *testing.T) {
	f := Setup(t)
	f.Exec(`create table audit (during int4range, exclude using gist (during with &&));
		create function audit() returns trigger language plpgsql as 'begin execute new.title; return new; end';
		create trigger audit before insert on booking.reservation for each row when (new.title <> '') execute function audit()`)
	g := f.Gated()
	for statement, code := range map[string]string{
		"select from missing": "42P01", "select missing()": "42883", "select missing.missing()": "3F000",
		"insert into audit values ('[1,3)'), ('[2,4)')": "23P01",
	} {
		bad := Asking("A", 10, 11)
		bad.Details.Title = statement
		calls := g.Together(g.Calls(bad, Asking(code, 10, 11))...)
		f.Must(calls[1].Result())
		book := func(db booking.Querier) error { return Failure(f.S.Book(f.Ctx, db, "A", bad.During, bad.Details)) }
		for _, err := range []error{Failure(calls[0].Result()), book(f.DB), booking.Retry(f.Ctx, f.DB, func(tx pgx.Tx) error { return book(tx) })} {
			var pgErr *pgconn.PgError
			f.ErrorAs(err, &pgErr)
			f.Equal(code, pgErr.Code)
			f.Empty(booking.Code(err), statement)
		}
	}
}

// A routedDB embeds a pool, and sends each statement to a transaction.
type routedDB struct {
	*sql.DB
	tx *sql.Tx
}

func (db routedDB) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return db.tx.QueryRowContext(ctx, query, args...)
}

func TestAWrapperThatEmbedsAPoolIsNeitherWrittenThroughNorGoneRound(t *testing.T) {
	f := Setup(t)
	db := stdlib.OpenDBFromPool(f.DB)
	defer db.Close()
	tx := Read(db.BeginTx(f.Ctx, nil))(f, func() {})
	defer func() { f.NoError(tx.Rollback()) }()
	x := f.Must(f.Booking("A", 10, 11)(booking.FromSQL(tx)))

	routed := booking.FromSQL(routedDB{db, tx})
	for _, db := range []booking.Querier{routed, wrapper{routed}} {
		f.Equal(x, f.Must(f.S.Get(f.Ctx, db, x.ID)), "a read goes where the wrapper sends it")
		for _, err := range []error{Failure(f.Booking("B", 10, 11)(db)), Failure(booking.NewBatcher(db).Book(f.Ctx, f.S, Asking("B", 10, 11)))} {
			f.Invalid("tx", err)
			f.ErrorContains(err, "*sql.DB")
			f.NotErrorIs(err, booking.ErrCommitUnknown)
		}
	}
	f.Equal(1, Scalar[int](f, routed, "select count(*) from booking.reservation"))
}

// A crossing is a pooler that hands each call's parameters to the statement of the first call.
type crossing struct {
	booking.Querier
	statement *string
}

func (c crossing) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	*c.statement = cmp.Or(*c.statement, sql)
	return c.Querier.QueryRow(ctx, *c.statement, args...)
}

func TestParametersThatReachAnotherStatementDoNothing(t *testing.T) {
	f := Setup(t)
	db, x, y := crossing{f.DB, new(string)}, f.Hold(10, 11, "A"), f.Hold(10, 11, "B")
	f.Must(f.S.Cancel(f.Ctx, db, x.ID, 1))
	for _, err := range []error{Failure(f.S.Confirm(f.Ctx, db, y.ID, 1)), Failure(booking.Store{Schema: "other"}.Cancel(f.Ctx, db, y.ID, 1))} {
		f.ErrorContains(err, "default_query_exec_mode=exec")
		f.ErrorContains(err, "binary_parameters=yes")
		f.NotErrorIs(err, booking.ErrCommitUnknown)
		f.NotErrorIs(err, pgx.ErrNoRows)
	}
	f.Equal(y, f.Get(y.ID))
}
