package environment

import (
	"context"
	"errors"
	"reflect"
	"regexp"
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
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

func inMode(mode pgx.QueryExecMode) func(*pgxpool.Config) {
	return func(c *pgxpool.Config) { c.ConnConfig.DefaultQueryExecMode = mode }
}

func TestEveryQueryMode(t *testing.T) {
	for _, mode := range []pgx.QueryExecMode{
		pgx.QueryExecModeCacheStatement, pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeDescribeExec,
		pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol,
	} {
		t.Run(mode.String(), func(t *testing.T) {
			t.Parallel()
			f := SetupOn(t, Connect(t, bookingtest.NewURL(t), inMode(mode)), booking.Store{})
			f.SetOutbox(true)
			f.Tour(f.DB)
			f.TourBatcher()
			f.Len(f.Drain(f.DB, 10), 10)
		})
	}
}

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	url := testdb.PgBouncer(t, bookingtest.NewURL(t))
	f := SetupOn(t, Connect(t, url, inMode(pgx.QueryExecModeExec)), booking.Store{MaxWait: Patience})
	f.SetOutbox(true)
	f.Tour(f.DB)
	f.TourBatcher()
	f.Len(f.Drain(f.DB, 10), 10)
	f.Len(f.Race(20, func(_ int, tx booking.Querier) (booking.Reservation, error) {
		return f.Booking("raced", 10, 11)(tx)
	}, booking.ErrAlreadyBooked), 1)
	f.LeftNothing(f.Begin())
}

func TestAPoolerThatLosesPreparedStatementsGetsAdvice(t *testing.T) {
	t.Parallel()
	url := bookingtest.NewURL(t)
	book := func(conn *pgx.Conn) error { return Failure(booking.Book(t.Context(), conn, "A", Hours(10, 11), None)) }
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
	require.NoError(t, Failure(direct.Exec(t.Context(), "deallocate all")))
	require.ErrorContains(t, book(direct), advice)

	// Or one that has it already, from another client. A newer PgBouncer would hide that, so the test does it by hand.
	var name, statement string
	require.ErrorIs(t, book(direct), booking.ErrAlreadyBooked)
	require.NoError(t, direct.QueryRow(t.Context(), "select name, statement from pg_prepared_statements where statement like '%.book_v%'",
		pgx.QueryExecModeExec).Scan(&name, &statement))
	second := client(url)
	require.NoError(t, Failure(second.PgConn().Prepare(t.Context(), name, statement, nil)))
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
	f := Setup(t)
	f.DefinePool("P", "A", "B")
	f.DefineStock(1)
	x, search := f.Book("A", 10, 11), booking.Search{Pool: "P", Within: Hours(10, 11)}
	f.Buy(1, 10, 11)
	tx := f.BeginAt(pgx.RepeatableRead)
	f.NoError(Failure(tx.Exec(f.Ctx, "set transaction read only")))
	f.NoError(errors.Join(
		Failure(f.S.Get(f.Ctx, tx, x.ID)), Failure(f.S.List(f.Ctx, tx, booking.Filter{})), Failure(f.S.History(f.Ctx, tx, x.ID)),
		Failure(f.S.Free(f.Ctx, tx, search)), Failure(f.S.FreeByRoom(f.Ctx, tx, search)), Failure(f.S.FreeRooms(f.Ctx, tx, search)),
		Failure(f.S.Left(f.Ctx, tx, booking.Search{Stock: "S"}, []booking.Range{search.Within})),
		Failure(f.S.Available(f.Ctx, tx, []booking.Request{Asking("A", 10, 11), AnyOf(PoolP, 10, 11), AnyOf(Together(2, "A", "B"), 10, 11), Some(1, 10, 11)})),
		Failure(f.S.GetPool(f.Ctx, tx, "P")), Failure(f.S.GetStock(f.Ctx, tx, "S")),
		Failure(f.S.CheckDrift(f.Ctx, tx)), Failure(f.S.Verify(f.Ctx, tx))))
}

func TestEveryIsolationLevel(t *testing.T) {
	for _, level := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.RepeatableRead, pgx.Serializable} {
		t.Run(string(level), func(t *testing.T) {
			f := Setup(t)
			tx := f.BeginAt(level)
			f.Tour(tx)
			f.NoError(tx.Commit(f.Ctx))

			policy, errs := booking.RetryPolicy{Tx: pgx.TxOptions{IsoLevel: level}}, make(chan error)
			for range 20 {
				go func() {
					errs <- policy.Do(f.Ctx, f.DB, func(tx pgx.Tx) error { return Failure(f.Booking("raced", 10, 11)(tx)) })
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
			db := Connect(t, testdb.EmptyURL(t), func(c *pgxpool.Config) {
				inMode(mode)(c)
				WithSettings(map[string]string{
					"search_path": "", "timezone": "Pacific/Chatham", "datestyle": "German, DMY",
					"intervalstyle": "sql_standard", "quote_all_identifiers": "on",
				})(c)
			})
			require.NoError(t, Failure(db.Exec(t.Context(), "create schema extensions; create extension btree_gist schema extensions")))
			require.NoError(t, schema.Migrate(t.Context(), db, name))
			f := SetupOn(t, db, booking.Store{Schema: name})
			f.SetOutbox(true)
			f.Tour(db)
			f.TourBatcher()
			f.Len(f.Drain(db, 10), 10)
			f.Zero(Scalar[int](f, db, f.S.DriftQuery()))
			f.Equal(1, Scalar[int](f, db, "select count(*) from pg_tables where schemaname = $1 and tablename = 'reservation'", name))
		})
	}
}

func TestAMissingSchemaSaysWhatToRun(t *testing.T) {
	t.Parallel()
	db := Connect(t, testdb.EmptyURL(t), func(*pgxpool.Config) {})
	for _, name := range []string{"", "public"} {
		err := Failure(booking.Store{Schema: name}.Book(t.Context(), db, "A", Hours(10, 11), None))
		require.ErrorIs(t, err, booking.ErrNotMigrated)
		require.ErrorContains(t, err, "schema.Migrate")
	}
}

func TestEachCallIsOneStatement(t *testing.T) {
	f := Setup(t)
	db := &CountingQuerier{Querier: f.DB}
	f.TourEach(db, func() {
		f.Equal(1, db.Statements)
		db.Statements = 0
	})
}

// A tracer sees this text, and pg_stat_statements tells statements apart by their function.
func TestEachMethodCallsTheFunctionOfItsName(t *testing.T) {
	f := Setup(t)
	var want []string
	for method := range reflect.TypeFor[booking.Store]().Methods() {
		if method.Type.NumIn() > 2 && method.Type.In(2) == reflect.TypeFor[booking.Querier]() &&
			method.Name != "Reservations" && method.Name != "PurgeInBatches" { // which repeat List and Purge
			want = append(want, strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(method.Name, "_$0")))
		}
	}
	f.SetOutbox(true)
	db := &CountingQuerier{Querier: f.Begin()}
	f.Tour(db)
	f.TourJobs(db)
	f.ElementsMatch(want, slices.Compact(slices.Sorted(slices.Values(db.Functions))))
}

// The next version may add a column to any table, while this version's functions are in use.
func TestEveryCallSurvivesANewColumnInEveryTable(t *testing.T) {
	f := Setup(t)
	f.SetOutbox(true)
	tour := func(db *pgxpool.Conn) {
		tx := Read(db.Begin(f.Ctx))(f, func() {})
		defer func() { f.NoError(tx.Rollback(f.Ctx)) }()
		f.Tour(tx)
		f.TourCalendars(tx)
		f.TourJobs(tx)
	}
	used := Read(f.DB.Acquire(f.Ctx))(f, func() {})
	defer used.Release()
	tour(used)
	for _, table := range Scalar[[]string](f, f.DB, "select fn.tables()") {
		f.Exec("alter table booking." + table + " add column added integer not null default 7")
	}
	tour(used)

	f.DB.Reset()
	fresh := Read(f.DB.Acquire(f.Ctx))(f, func() {})
	defer fresh.Release()
	tour(fresh)
	f.TourBatcher()
}

func TestAProgramAheadOfItsSchemaIsToldToMigrate(t *testing.T) {
	t.Parallel()
	db := Connect(t, testdb.EmptyURL(t), func(*pgxpool.Config) {})
	sql, err := schema.SQL("", 1, schema.Latest()-1)
	require.NoError(t, err)
	require.NoError(t, Failure(db.Exec(t.Context(), sql)))
	var s booking.Store
	for _, err := range []error{
		Failure(s.Book(t.Context(), db, "A", Hours(10, 11), None)), Failure(s.Cancel(t.Context(), db, 1, 1)),
		Failure(s.History(t.Context(), db, 1)), Failure(s.CheckDrift(t.Context(), db)), Failure(s.Verify(t.Context(), db)),
	} {
		require.ErrorIs(t, err, booking.ErrNotMigrated)
	}
}
