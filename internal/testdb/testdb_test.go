package testdb

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	config, err := pgx.ParseConfig(url)
	require.NoError(t, err)
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	conn, err := pgx.ConnectConfig(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func value[T any](t *testing.T, conn *pgx.Conn, sql string, args ...any) (v T) {
	t.Helper()
	require.NoError(t, conn.QueryRow(t.Context(), sql, args...).Scan(&v))
	return v
}

func exists(t *testing.T, s server, name string) bool {
	t.Helper()
	return value[bool](t, connect(t, s.admin.String()), "select exists (select from pg_database where datname = $1)", name)
}

// newKey returns a key that has no template yet, and drops its template afterwards.
func newKey(t *testing.T) (s server, key, name string) {
	t.Helper()
	s, err := shared()
	require.NoError(t, err)
	key = rand.Text()
	name, _, err = s.findTemplate(key)
	keep(t, database{s, name}.drop, err)
	return s, key, name
}

func TestOnlyURLIsMigrated(t *testing.T) {
	const migrated = "select to_regnamespace('booking') is not null"
	assert.False(t, value[bool](t, connect(t, EmptyURL(t)), migrated))
	assert.True(t, value[bool](t, connect(t, URL(t)), migrated))
}

func TestExamplePoolCleansUp(t *testing.T) {
	pool, cleanup := ExamplePool()
	s, err := shared()
	require.NoError(t, err)
	name := pool.Config().ConnConfig.Database
	assert.True(t, exists(t, s, name))
	cleanup()
	assert.False(t, exists(t, s, name))
}

func TestRivalBuildersEndWithOneTemplate(t *testing.T) {
	s, key, want := newKey(t)
	drafts := make([]string, 4)
	var building, done sync.WaitGroup
	building.Add(len(drafts))
	for i := range drafts {
		done.Go(func() {
			arrive := sync.OnceFunc(building.Done)
			defer arrive()
			name, err := s.template(key, func(ctx context.Context, conn *pgx.Conn) error {
				drafts[i] = conn.Config().Database
				_, visible, err := s.findTemplate(key)
				assert.NoError(t, err)
				assert.False(t, visible, "a template is visible before it is complete")
				arrive()
				building.Wait()
				_, err = conn.Exec(ctx, "create table built as select 42")
				return err
			})
			assert.NoError(t, err)
			assert.Equal(t, want, name)
		})
	}
	done.Wait()
	for _, draft := range drafts {
		assert.False(t, exists(t, s, draft))
	}

	name, err := s.template(key, func(context.Context, *pgx.Conn) error { return errors.New("built again") })
	require.NoError(t, err)
	db, err := s.clone(name)
	keep(t, db.drop, err)
	assert.Equal(t, 42, value[int](t, connect(t, db.url()), "table built"))

	other, _, err := s.findTemplate(key + " changed")
	require.NoError(t, err)
	assert.NotEqual(t, name, other)
}

func TestFailedBuildLeavesNoTemplate(t *testing.T) {
	s, key, name := newKey(t)
	broken := errors.New("broken migration")
	var draft string
	_, err := s.template(key, func(_ context.Context, conn *pgx.Conn) error {
		draft = conn.Config().Database
		return broken
	})
	require.ErrorIs(t, err, broken)
	assert.False(t, exists(t, s, name))
	assert.False(t, exists(t, s, draft))
}

func TestDatabaseURL(t *testing.T) {
	for admin, want := range map[string]string{
		"postgres://u:p%40%2F@h:1/admin?sslmode=disable":    "postgres://u:p%40%2F@h:1/new?sslmode=disable",
		"postgresql://[::1]":                                "postgresql://[::1]/new",
		"postgres:///?dbname=admin&host=/s&options=-c%20a":  "postgres:///new?host=/s&options=-c%20a",
		"postgres://h/a%2Fb?database=admin&sslmode=disable": "postgres://h/new?sslmode=disable",
	} {
		s, err := parseServer(admin)
		require.NoError(t, err, admin)
		assert.Equal(t, want, database{s, "new"}.url())
	}
}

func TestBadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for _, bad := range []string{
		"host=h password=s3cret",
		"mysql://u:s3cret@h/db",
		"postgres://u:s3cret@h:port/db",
		"postgres://u:s3cret/x@h/db",
		"postgres://h/db?password=s3cret&sslmode=bogus",
	} {
		_, err := parseServer(bad)
		require.ErrorContains(t, err, "BOOKING_TEST_DATABASE_URL", bad)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

func TestPgBouncerPoolsByTransaction(t *testing.T) {
	direct := EmptyURL(t)
	pooled := PgBouncer(t, direct)
	a, b := connect(t, pooled), connect(t, pooled)
	const database, backend = "select current_database()::text", "select pg_backend_pid()"
	assert.Equal(t, value[string](t, connect(t, direct), database), value[string](t, a, database))

	// Only in transaction mode can b get the backend that a has just used.
	used := value[int](t, a, backend)
	_, err := b.Exec(t.Context(), "begin")
	require.NoError(t, err)
	assert.Equal(t, used, value[int](t, b, backend))
	assert.NotEqual(t, used, value[int](t, a, backend))
}
