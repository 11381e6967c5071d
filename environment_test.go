package booking_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/internal/sqlname"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

func inMode(mode pgx.QueryExecMode) func(*pgxpool.Config) {
	return func(c *pgxpool.Config) { c.ConnConfig.DefaultQueryExecMode = mode }
}

func withSettings(settings map[string]string) func(*pgxpool.Config) {
	return func(c *pgxpool.Config) { c.ConnConfig.RuntimeParams = settings }
}

func TestEveryQueryMode(t *testing.T) {
	for _, mode := range []pgx.QueryExecMode{
		pgx.QueryExecModeCacheStatement, pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeDescribeExec,
		pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol,
	} {
		t.Run(mode.String(), func(t *testing.T) {
			t.Parallel()
			f := setupOn(t, connect(t, bookingtest.NewURL(t), inMode(mode)), booking.Store{})
			f.setOutbox(true)
			f.tour(f.db)
			f.tourBatcher()
			f.Len(f.drain(f.db, 10), 10)
		})
	}
}

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	url := testdb.PgBouncer(t, bookingtest.NewURL(t))
	f := setupOn(t, connect(t, url, inMode(pgx.QueryExecModeExec)), booking.Store{MaxWait: patience})
	f.setOutbox(true)
	f.tour(f.db)
	f.tourBatcher()
	f.Len(f.drain(f.db, 10), 10)
	f.Len(f.race(20, func(_ int, tx booking.Querier) (booking.Reservation, error) {
		return f.booking("raced", 10, 11)(tx)
	}, booking.ErrAlreadyBooked), 1)
	f.leftNothing(f.begin())
}

func TestAPoolerThatLosesPreparedStatementsGetsAdvice(t *testing.T) {
	t.Parallel()
	url := bookingtest.NewURL(t)
	book := func(conn *pgx.Conn) error { return failure(booking.Book(t.Context(), conn, "A", hours(10, 11), none)) }
	client := func(url string) *pgx.Conn {
		conn, err := pgx.Connect(t.Context(), url)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, conn.Close(context.Background())) })
		return conn
	}
	const advice = "add default_query_exec_mode=exec to the connection string"

	// A pooler hands a client a server's connection that lacks its statement.
	direct := client(url)
	require.NoError(t, book(direct))
	require.NoError(t, failure(direct.Exec(t.Context(), "deallocate all")))
	require.ErrorContains(t, book(direct), advice)

	// Or one that has it already, from another client. A newer PgBouncer would hide that, so the test does it by hand.
	var name, statement string
	require.ErrorIs(t, book(direct), booking.ErrAlreadyBooked)
	require.NoError(t, direct.QueryRow(t.Context(), "select name, statement from pg_prepared_statements where statement like '%.book_v%'",
		pgx.QueryExecModeExec).Scan(&name, &statement))
	second := client(url)
	require.NoError(t, failure(second.PgConn().Prepare(t.Context(), name, statement, nil)))
	err := book(second)
	var pgErr *pgconn.PgError
	require.ErrorAs(t, err, &pgErr)
	require.Equal(t, pgerrcode.DuplicatePreparedStatement, pgErr.Code)
	require.ErrorContains(t, err, advice)

	pooled := testdb.PgBouncer(t, url) + "&default_query_exec_mode=exec"
	for range 2 {
		require.ErrorIs(t, book(client(pooled)), booking.ErrAlreadyBooked)
	}
}

// A standby's transactions are read-only.
func TestReadsWriteAndLockNothing(t *testing.T) {
	f := setup(t)
	f.definePool("P", "A", "B")
	f.defineStock(1)
	x, search := f.book("A", 10, 11), booking.Search{Pool: "P", Within: hours(10, 11)}
	f.buy(1, 10, 11)
	tx := f.beginAt(pgx.RepeatableRead)
	f.NoError(failure(tx.Exec(f.ctx, "set transaction read only")))
	f.NoError(errors.Join(
		failure(f.s.Get(f.ctx, tx, x.ID)), failure(f.s.List(f.ctx, tx, booking.Filter{})), failure(f.s.History(f.ctx, tx, x.ID)),
		failure(f.s.Free(f.ctx, tx, search)), failure(f.s.FreeByRoom(f.ctx, tx, search)), failure(f.s.FreeRooms(f.ctx, tx, search)),
		failure(f.s.Left(f.ctx, tx, booking.Search{Stock: "S"}, []booking.Range{search.Within})),
		failure(f.s.GetPool(f.ctx, tx, "P")), failure(f.s.GetStock(f.ctx, tx, "S")),
		failure(f.s.CheckDrift(f.ctx, tx)), failure(f.s.Verify(f.ctx, tx))))
}

func TestEveryIsolationLevel(t *testing.T) {
	for _, level := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.RepeatableRead, pgx.Serializable} {
		t.Run(string(level), func(t *testing.T) {
			f := setup(t)
			tx := f.beginAt(level)
			f.tour(tx)
			f.NoError(tx.Commit(f.ctx))

			policy, errs := booking.RetryPolicy{Tx: pgx.TxOptions{IsoLevel: level}}, make(chan error)
			for range 20 {
				go func() {
					errs <- policy.Do(f.ctx, f.db, func(tx pgx.Tx) error { return failure(f.booking("raced", 10, 11)(tx)) })
				}()
			}
			refused := 0
			for range 20 {
				if err := <-errs; err != nil {
					f.ErrorIs(err, booking.ErrAlreadyBooked)
					refused++
				}
			}
			f.Equal(19, refused)
		})
	}
}

func TestOddSchemaNamesAndSessionSettings(t *testing.T) {
	for name, mode := range map[string]pgx.QueryExecMode{
		`My "Odd" $$ name`:   pgx.QueryExecModeCacheStatement,
		"$1';\\ é\n--%s 😀 ?": pgx.QueryExecModeSimpleProtocol,
		"select":             pgx.QueryExecModeExec,
	} {
		t.Run(mode.String(), func(t *testing.T) {
			t.Parallel()
			db := connect(t, testdb.EmptyURL(t), func(c *pgxpool.Config) {
				inMode(mode)(c)
				withSettings(map[string]string{
					"search_path": "", "timezone": "Pacific/Chatham", "datestyle": "German, DMY",
					"intervalstyle": "sql_standard", "quote_all_identifiers": "on",
				})(c)
			})
			require.NoError(t, failure(db.Exec(t.Context(), "create schema extensions; create extension btree_gist schema extensions")))
			require.NoError(t, schema.Migrate(t.Context(), db, name))
			f := setupOn(t, db, booking.Store{Schema: name})
			f.setOutbox(true)
			f.tour(db)
			f.tourBatcher()
			f.Len(f.drain(db, 10), 10)
			f.Zero(scalar[int](f, db, f.s.DriftQuery()))
			f.Equal(1, scalar[int](f, db, "select count(*) from pg_tables where schemaname = $1 and tablename = 'reservation'", name))
		})
	}
}

func TestAMissingSchemaSaysWhatToRun(t *testing.T) {
	t.Parallel()
	db := connect(t, testdb.EmptyURL(t), func(*pgxpool.Config) {})
	for _, name := range []string{"", "public"} {
		err := failure(booking.Store{Schema: name}.Book(t.Context(), db, "A", hours(10, 11), none))
		require.ErrorIs(t, err, booking.ErrNotMigrated)
		require.ErrorContains(t, err, "schema.Migrate")
	}
}

// countingQuerier counts the statements that pass through it.
type countingQuerier struct {
	booking.Querier
	statements int
	functions  []string
}

func (q *countingQuerier) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	q.statements++
	name, _, _ := strings.Cut(strings.TrimPrefix(sql, "select booking."), sqlname.Stamp("", schema.Latest())+"(")
	q.functions = append(q.functions, name)
	return q.Querier.QueryRow(ctx, sql, args...)
}

func TestEachCallIsOneStatement(t *testing.T) {
	f := setup(t)
	db := &countingQuerier{Querier: f.db}
	f.tourEach(db, func() {
		f.Equal(1, db.statements)
		db.statements = 0
	})
}

// A tracer sees this text, and pg_stat_statements tells statements apart by their function.
func TestEachOperationCallsAFunctionOfItsOwn(t *testing.T) {
	f := setup(t)
	db := &countingQuerier{Querier: f.db}
	f.tour(db)
	f.ElementsMatch(strings.Fields(`book book_linked book_any book_series move move_series swap
		book_all book_each define_stock book_stock left
		cancel cancel_series confirm confirm_late extend_hold release edit define_pool
		get list history free free_by_room free_rooms reap purge
		get_pool get_stock delete delete_pool delete_stock delete_tenant
		allot allotments move_all confirm_all confirm_late_all extend_all release_all cancel_all`),
		slices.Compact(slices.Sorted(slices.Values(db.functions))))
}

func TestAProgramAheadOfItsSchemaIsToldToMigrate(t *testing.T) {
	t.Parallel()
	db := connect(t, testdb.EmptyURL(t), func(*pgxpool.Config) {})
	sql, err := schema.SQL("", 1, schema.Latest()-1)
	require.NoError(t, err)
	require.NoError(t, failure(db.Exec(t.Context(), sql)))
	var s booking.Store
	for _, err := range []error{
		failure(s.Book(t.Context(), db, "A", hours(10, 11), none)), failure(s.Cancel(t.Context(), db, 1, 1)),
		failure(s.History(t.Context(), db, 1)), failure(s.CheckDrift(t.Context(), db)), failure(s.Verify(t.Context(), db)),
	} {
		require.ErrorIs(t, err, booking.ErrNotMigrated)
	}
}
