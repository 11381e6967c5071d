package schema_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/internal/pgserver"
	"github.com/booking/booking/internal/sqlname"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

var slot = booking.MustRange(time.Date(2027, 6, 7, 10, 0, 0, 0, time.UTC), time.Date(2027, 6, 7, 11, 0, 0, 0, time.UTC))

func connect(t *testing.T, databaseURL string) *pgxpool.Pool {
	t.Helper()
	config, err := pgxpool.ParseConfig(databaseURL)
	require.NoError(t, err)
	config.MaxConns = 8
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec
	db, err := pgxpool.NewWithConfig(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db
}

func execute(t *testing.T, db *pgxpool.Pool, sql string) {
	t.Helper()
	_, err := db.Exec(context.Background(), sql)
	require.NoError(t, err)
}

func text(t *testing.T, db *pgxpool.Pool, expression string) (value string) {
	t.Helper()
	require.NoError(t, db.QueryRow(t.Context(), "select ("+expression+")::text").Scan(&value))
	return value
}

// client runs psql or pg_dump and returns its output.
func client(t *testing.T, stdin, path string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return string(out)
}

func psql(t *testing.T, databaseURL, script string) {
	t.Helper()
	path, err := pgserver.Program("psql")
	testdb.NeedTool(t, err)
	client(t, script, path, "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--single-transaction", "--file=-", databaseURL)
}

// requireWorks books a room, and is refused it the second time.
func requireWorks(t *testing.T, db *pgxpool.Pool, name string) {
	t.Helper()
	s := booking.Store{Schema: name}
	_, err := s.Book(t.Context(), db, "new", slot, booking.Details{})
	require.NoError(t, err)
	_, err = s.Book(t.Context(), db, "new", slot, booking.Details{})
	require.ErrorIs(t, err, booking.ErrAlreadyBooked)
	bookingtest.AssertInvariants(t, db, s)
}

func TestMigrateKeepsTheExtensionOutsideTheSchema(t *testing.T) {
	for name, want := range map[string]string{"booking": "public", "public": "btree_gist"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := connect(t, testdb.EmptyURL(t))
			require.NoError(t, schema.Migrate(t.Context(), db, name))
			require.NoError(t, schema.Migrate(t.Context(), db, "second"))
			assert.Equal(t, want, text(t, db, "select extnamespace::regnamespace from pg_extension where extname = 'btree_gist'"))
			requireWorks(t, db, name)
			requireWorks(t, db, "second")
		})
	}
}

func TestMigrateWithTooFewRightsSaysWhatToDo(t *testing.T) {
	t.Parallel()
	adminURL := testdb.EmptyURL(t)
	admin := connect(t, adminURL)
	role, password := "role_"+strings.ToLower(rand.Text()), rand.Text()
	execute(t, admin, "create role "+role+" login password '"+password+"'; create schema mine authorization "+role)
	t.Cleanup(func() { execute(t, admin, "drop owned by "+role+"; drop role "+role) })
	roleURL, err := url.Parse(adminURL)
	require.NoError(t, err)
	roleURL.User = url.UserPassword(role, password)
	db := connect(t, roleURL.String())

	require.ErrorContains(t, schema.Migrate(t.Context(), db, "mine"), `ask an administrator to run "CREATE EXTENSION btree_gist"`)
	assert.Equal(t, "0", text(t, admin, "select count(*) from pg_class where relnamespace = 'mine'::regnamespace"))

	execute(t, admin, "create extension btree_gist")
	require.NoError(t, schema.Migrate(t.Context(), db, "mine"))
	requireWorks(t, db, "mine")

	older, err := schema.SQL("theirs", 1, schema.Latest()-1)
	require.NoError(t, err)
	execute(t, admin, older)
	require.ErrorContains(t, schema.Migrate(t.Context(), db, "theirs"), "do this as the schema's owner")
	execute(t, admin, "grant usage on schema theirs to "+role+"; grant select on theirs.booking_version to "+role)
	require.ErrorContains(t, schema.Migrate(t.Context(), db, "theirs"), "do this as the schema's owner")
}

func TestEightMigrationsAtOnce(t *testing.T) {
	for _, route := range []string{"direct", "pgbouncer"} {
		t.Run(route, func(t *testing.T) {
			t.Parallel()
			databaseURL := testdb.EmptyURL(t)
			if route == "pgbouncer" {
				databaseURL = testdb.PgBouncer(t, databaseURL)
			}
			db, errs := connect(t, databaseURL), make(chan error)
			for range 8 {
				go func() { errs <- schema.Migrate(t.Context(), db, "") }()
			}
			for range 8 {
				assert.NoError(t, <-errs)
			}
			assert.Equal(t, "0", text(t, db, `select count(*) from pg_locks l join pg_database d on d.oid = l.database
				where locktype = 'advisory' and datname = current_database()`))
			assert.Equal(t, "0", text(t, db, "current_setting('lock_timeout')"))
			requireWorks(t, db, "")
		})
	}
}

func TestMigrateLeavesANewerSchemaAlone(t *testing.T) {
	t.Parallel()
	db := bookingtest.NewPool(t)
	execute(t, db, "insert into booking.booking_version (version) values (1000)")
	const functions = "select array_agg(xmin::text order by oid) from pg_proc where pronamespace = 'booking'::regnamespace"
	before := text(t, db, functions)
	require.NoError(t, schema.Migrate(t.Context(), db, ""))
	assert.Equal(t, before, text(t, db, functions))
	requireWorks(t, db, "")
}

func TestMigrateGivesUpOnALock(t *testing.T) {
	t.Parallel()
	db := bookingtest.NewPool(t)
	tx, err := db.Begin(t.Context())
	require.NoError(t, err)
	_, err = tx.Exec(t.Context(), "lock table booking.booking_version")
	require.NoError(t, err)
	assert.ErrorContains(t, schema.Migrate(t.Context(), db, ""), "was left unchanged")
	require.NoError(t, tx.Rollback(t.Context()))
}

func TestSQLAppliesUnderPsql(t *testing.T) {
	t.Parallel()
	const name = `My "Odd" $$ :name`
	databaseURL := testdb.EmptyURL(t)
	sql, err := schema.SQL(name, 1, schema.Latest())
	require.NoError(t, err)
	psql(t, databaseURL, sql)

	db := connect(t, databaseURL)
	require.NoError(t, schema.Migrate(t.Context(), db, name), "Migrate finds nothing left to do")
	requireWorks(t, db, name)
}

func TestSQLRenamesNothingButTheSchema(t *testing.T) {
	assert.Equal(t, `create schema "other"; select 'other', "other".move_v9() from "other".pool; -- a booking. An overbooking.`+"\n",
		sqlname.Render(`create schema booking; select 'booking', fn.move() from booking.pool; -- a booking. An overbooking.`+"\n", "other", 9))
}

func TestAVersionThatChangesOnlyFunctionsNeedsNoMigrationFile(t *testing.T) {
	t.Parallel()
	db, next := bookingtest.NewPool(t), schema.Latest()+1
	execute(t, db, schema.TablesSQL("", next, next)+schema.FunctionsSQL("", next))
	assert.Equal(t, fmt.Sprint(next), text(t, db, "select max(version) from booking.booking_version"))
	requireWorks(t, db, "")
}

func TestSQLRefusesBadArguments(t *testing.T) {
	for _, versions := range [][2]int{{-1, 1}, {0, 0}, {2, 1}, {1, schema.Latest() + 1}} {
		_, err := schema.SQL("", versions[0], versions[1])
		require.ErrorContains(t, err, "no versions", versions)
	}
	for _, name := range []string{"a\x00", "\xff", "pg_mine", strings.Repeat("x", 64)} {
		_, err := schema.SQL(name, 1, 1)
		require.ErrorContains(t, err, "the name")
	}
}

func TestDumpAndRestore(t *testing.T) {
	t.Parallel()
	from, to := bookingtest.NewURL(t), testdb.EmptyURL(t)
	x, err := booking.Book(t.Context(), connect(t, from), "A", slot, booking.Details{Buffer: booking.Buffer{After: 36 * time.Hour}})
	require.NoError(t, err)

	psql(t, to, client(t, "", testdb.PgDump(t, from), from))

	db := connect(t, to)
	restored, err := booking.Store{}.Get(t.Context(), db, x.ID)
	require.NoError(t, err)
	assert.Equal(t, x, restored)
	_, err = db.Exec(t.Context(), `
		with r as (insert into booking.reservation (starts_at, ends_at) values ($1, $2) returning *)
		insert into booking.reservation_room (reservation_id, room, starts_at, ends_at) select id, 'A', starts_at, ends_at from r`,
		slot.Start(), slot.End())
	require.ErrorIs(t, booking.Classify(err), booking.ErrAlreadyBooked)
	requireWorks(t, db, "")
}

func TestANewInstallationNeedsUTF8(t *testing.T) {
	t.Parallel()
	admin, name := connect(t, testdb.EmptyURL(t)), "booking_test_"+strings.ToLower(rand.Text())
	execute(t, admin, "create database "+name+" template template0 encoding 'LATIN1' locale 'C'")
	t.Cleanup(func() { execute(t, admin, "drop database "+name+" with (force)") })
	latin, err := url.Parse(admin.Config().ConnString())
	require.NoError(t, err)
	latin.Path = name
	db := connect(t, latin.String())

	require.ErrorContains(t, schema.Migrate(t.Context(), db, ""), "has the encoding LATIN1, and the schema needs UTF8")
	assert.Equal(t, "0", text(t, db, "select count(*) from pg_namespace where nspname = 'booking'"))

	// Version 1 accepted any encoding, and such a database can still be upgraded.
	first, err := schema.SQL("", 1, 1)
	require.NoError(t, err)
	execute(t, db, first)
	require.NoError(t, schema.Migrate(t.Context(), db, ""))
	requireWorks(t, db, "")
}

// stamps returns the versions that the schema has functions or types of.
func stamps(t *testing.T, db *pgxpool.Pool) string {
	return text(t, db, `select array_agg(distinct substring(name from '_v(\d+)$')::integer) from (
		select proname from pg_proc where pronamespace = 'booking'::regnamespace union all
		select typname from pg_type where typnamespace = 'booking'::regnamespace) objects (name) where name ~ '_v\d+$' and name !~ 'mine'`)
}

func TestAVersionKeepsThePreviousFunctionsAndDropsOlderOnes(t *testing.T) {
	t.Parallel()
	db, today := bookingtest.NewPool(t), schema.Latest()
	execute(t, db, testdb.Stamped(`create type fn.mine as (n integer);
		create function fn.mine() returns integer language sql as 'select 7';
		create function booking.mine_v1() returns integer language sql as 'select 7'`))

	execute(t, db, schema.FunctionsSQL("", today+1))
	assert.Equal(t, fmt.Sprintf("{%d,%d}", today, today+1), stamps(t, db))
	requireWorks(t, db, "")

	execute(t, db, schema.FunctionsSQL("", today+2))
	assert.Equal(t, fmt.Sprintf("{%d,%d}", today+1, today+2), stamps(t, db))
	assert.Equal(t, "(14)", text(t, db, testdb.Stamped("row(fn.mine() + booking.mine_v1())::fn.mine")), "the application's own objects stay")

	execute(t, db, fmt.Sprintf("insert into booking.booking_version (version) values (%d)", today+2))
	assert.ErrorContains(t, schema.Migrate(t.Context(), db, ""), "deploy a newer program")
}

func TestSQLGivesUpOnALockAndLeavesNoSettingBehind(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), connect(t, testdb.EmptyURL(t))
	old, err := schema.SQL("", 1, 4)
	require.NoError(t, err)
	execute(t, db, old)
	reader, err := db.Begin(ctx)
	require.NoError(t, err)
	_, err = reader.Exec(ctx, "select from booking.stock")
	require.NoError(t, err)

	conn, err := db.Acquire(ctx)
	require.NoError(t, err)
	defer conn.Release()
	upgrade, err := schema.SQL("", 5, schema.Latest())
	require.NoError(t, err)
	_, err = conn.Exec(ctx, upgrade)
	require.ErrorContains(t, err, "lock timeout")

	require.NoError(t, reader.Rollback(ctx))
	_, err = conn.Exec(ctx, upgrade)
	require.NoError(t, err)
	var changed []string
	require.NoError(t, conn.QueryRow(ctx, "select array(select name from pg_settings where source = 'session')").Scan(&changed))
	assert.Empty(t, changed)
	requireWorks(t, db, "")
}

// The migration locks the view drift and then the table stock. This transaction takes them the other way round.
func TestAMigrationDoesNotDeadlockWithARunningTransaction(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), connect(t, testdb.EmptyURL(t))
	old, err := schema.SQL("", 1, 4)
	require.NoError(t, err)
	execute(t, db, old)
	tx, err := db.Begin(ctx)
	require.NoError(t, err)
	_, err = tx.Exec(ctx, "select from booking.stock")
	require.NoError(t, err)

	migrated := make(chan error, 1)
	go func() { migrated <- schema.Migrate(ctx, db, "") }()
	for blocked := false; !blocked; {
		require.Empty(t, migrated)
		require.NoError(t, db.QueryRow(ctx, testdb.BlockedSQL(false), 0, tx.Conn().PgConn().PID()).Scan(&blocked))
	}
	_, err = tx.Exec(ctx, "select from booking.drift")
	assert.NoError(t, err)
	assert.NoError(t, tx.Commit(ctx))
	assert.NoError(t, <-migrated)
}

func TestASchemaThatWouldHideTheRolesOwnTablesIsRefused(t *testing.T) {
	t.Parallel()
	ctx, databaseURL := t.Context(), testdb.EmptyURL(t)
	admin, role := connect(t, databaseURL), "role_"+strings.ToLower(rand.Text())
	execute(t, admin, "create role "+role+"; grant "+role+" to current_user; grant create on schema public to "+role+
		"; grant create on database "+admin.Config().ConnConfig.Database+" to "+role)
	t.Cleanup(func() { execute(t, admin, "drop owned by "+role+" cascade; drop role "+role) })
	conn, err := pgx.Connect(ctx, databaseURL)
	require.NoError(t, err)
	defer conn.Close(ctx)
	run := func(sql string) {
		_, err := conn.Exec(ctx, sql)
		require.NoError(t, err)
	}
	warnings := func() string {
		report, err := booking.Store{Schema: role}.Verify(ctx, conn)
		require.NoError(t, err)
		return strings.Join(report.Warnings, "\n")
	}

	run("set role " + role)
	require.ErrorContains(t, schema.Migrate(ctx, conn, role), "ALTER ROLE "+role+" SET search_path = public")
	run("set search_path = public")
	require.NoError(t, schema.Migrate(ctx, conn, role))
	assert.NotContains(t, warnings(), "search_path")

	run("reset search_path")
	require.NoError(t, schema.Migrate(ctx, conn, role), "an installation that exists goes on")
	assert.Contains(t, warnings(), "alter role "+role+" set search_path = public")
	run("reset role; alter role " + role + " login")
	assert.Contains(t, warnings(), "alter role "+role+" set search_path = public", "also when another role asks")
	run("alter role " + role + " set search_path = public")
	assert.NotContains(t, warnings(), "search_path")
}
