package main

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/bookingtest"
	"github.com/booking/booking/ical"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

// runs runs a command line, requires its exit status, and returns its two outputs.
func runs(t *testing.T, databaseURL, line string, status int) (stdout, stderr string) {
	t.Helper()
	var out, complaints strings.Builder
	got := terminal{databaseURL: databaseURL, stdout: &out, stderr: &complaints, progressEvery: time.Millisecond}.run(t.Context(), strings.Fields(line))
	require.Equal(t, status, got, "%s: %s%s", line, &out, &complaints)
	return out.String(), complaints.String()
}

func prints(t *testing.T, db *pgxpool.Pool, line string, status int) string {
	t.Helper()
	stdout, _ := runs(t, db.Config().ConnString(), line, status)
	return stdout
}

func book(t *testing.T, db *pgxpool.Pool, s booking.Store, hour int, d booking.Details) booking.Reservation {
	t.Helper()
	start := time.Date(2020, 6, 1, hour, 0, 0, 0, time.UTC)
	r, err := s.Book(t.Context(), db, "A", booking.MustRange(start, start.Add(time.Hour)), d)
	require.NoError(t, err)
	return r
}

func TestMigrateInstallsTheNamedSchemaAndShowsProgress(t *testing.T) {
	t.Parallel()
	databaseURL := testdb.EmptyURL(t)
	stdout, stderr := runs(t, databaseURL, "verify -schema Other -json", failed)
	assert.Contains(t, stderr, `run "booking migrate"`)
	assert.Contains(t, stdout, `"code":"not_migrated"`)

	stdout, stderr = runs(t, databaseURL, "migrate -schema Other", succeeded)
	assert.Equal(t, "schema \"Other\" is at version 5\n", stdout)
	assert.Contains(t, stderr, "booking migrate: working for")
	stdout, _ = runs(t, databaseURL, "migrate -schema Other -outbox on -json", succeeded)
	assert.JSONEq(t, `{"schema": "Other", "version": 5, "outbox": true}`, stdout)
	pooled, err := url.Parse(databaseURL)
	require.NoError(t, err)
	pooled.RawQuery = strings.TrimPrefix(pooled.RawQuery+"&pool_max_conns=10", "&")
	runs(t, pooled.String(), "verify -schema Other", succeeded)
}

func TestSQLNeedsNoDatabase(t *testing.T) {
	want, err := schema.SQL("s", 2, schema.Latest())
	require.NoError(t, err)
	stdout, _ := runs(t, "", "sql -schema s -from 2", succeeded)
	assert.Equal(t, want, stdout)
}

func TestVerifyAndRepairSayWhetherAFaultIsLeft(t *testing.T) {
	t.Parallel()
	db := bookingtest.NewPool(t)
	for _, hour := range []int{1, 2, 5} {
		book(t, db, booking.Store{}, hour, booking.Details{})
	}
	assert.Regexp(t, `^ok\n`, prints(t, db, "verify", succeeded))
	_, err := db.Exec(t.Context(), "update booking.reservation set ends_at = ends_at + interval '1 hour' where id <> 2")
	require.NoError(t, err)
	assert.Contains(t, prints(t, db, "verify -json", foundFault), `{"ok":false,"overlaps":[],"drift":[{"id":1,"room":"A"},{"id":3,"room":"A"}]`)
	tx, err := db.Begin(t.Context())
	require.NoError(t, err)
	_, err = tx.Exec(t.Context(), "select from booking.reservation for update")
	require.NoError(t, err)
	assert.Contains(t, prints(t, db, "repair -max-wait 1ms", foundFault), "not finished")
	require.NoError(t, tx.Rollback(t.Context()))
	assert.Regexp(t, `^repaired: 1\nnot repaired: reservation 1 .* already booked`, prints(t, db, "repair -reason typo", foundFault))
	history, err := booking.Store{}.History(t.Context(), db, 3)
	require.NoError(t, err)
	assert.Equal(t, "booking repair: typo", history[1].Actor+": "+history[1].Reason)
}

func TestReapAndPurgeCoverWhatTheyAreAskedTo(t *testing.T) {
	t.Parallel()
	db := bookingtest.NewPool(t)
	var s booking.Store
	for _, s := range []booking.Store{s, s.For("a"), s.For("b"), s.For("c")} {
		book(t, db, s, 1, booking.Details{})
		book(t, db, s, 2, booking.Details{Hold: time.Microsecond})
	}
	assert.JSONEq(t, `{"reaped": 4}`, prints(t, db, "reap -json", succeeded))
	assert.Equal(t, "purged: 0 that ended before 2020-06-01T00:00:00Z\n", prints(t, db, "purge -before 2020-06-01 -all-tenants", succeeded))
	assert.Contains(t, prints(t, db, "purge -before 30d", succeeded), "purged: 1 ")
	assert.Contains(t, prints(t, db, "purge -before 1h -tenant a -tenant b", succeeded), "purged: 2 ")
	assert.Contains(t, prints(t, db, "purge -before "+time.Now().Format(time.RFC3339Nano)+" -all-tenants -json", succeeded), `"purged":5,`)

	for line, want := range map[string]string{
		"purge":                    "-before is required",
		"purge -before 6m":         "an age in days or hours",
		"purge -before 0":          "an age in days or hours",
		"purge -before 0d":         "an age must be above 0",
		"purge -before 2972-01-01": "must be in the past",
		"purge -before 30":         "not a date, a time with its zone, or an age",
		"purge -before 1d -tenant a -all-tenants": "exclude each other",
		"purge -before 1d -tenant=":               "tenant has an empty name",
		"migrate -outbox yes":                     "must be on or off",
	} {
		_, stderr := runs(t, db.Config().ConnString(), line, failed)
		assert.Contains(t, stderr, want)
	}
}

func TestPurgeFindsWhatOnlyTenantsHave(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), bookingtest.NewPool(t)
	kept := book(t, db, booking.Store{}.For("invoiced"), 1, booking.Details{})
	_, err := db.Exec(ctx, fmt.Sprintf("create table invoice (id bigint references booking.reservation); insert into invoice values (%d)", kept.ID))
	require.NoError(t, err)
	synced := booking.Store{Now: kept.During.Start}.For("synced")
	require.NoError(t, booking.Retry(ctx, db, func(tx pgx.Tx) error {
		report, err := ical.Sync(ctx, tx, synced, ical.Source{Name: "site", Room: "A"}, kept.During, []ical.Event{{Ref: "a", During: kept.During}})
		require.NoError(t, err)
		return synced.Delete(ctx, tx, report.Booked[0].ID)
	}))

	stdout, stderr := runs(t, db.Config().ConnString(), "purge -before 1d -json", failed)
	assert.Contains(t, stderr, "add -tenant or -all-tenants")
	assert.Contains(t, stdout, `"code":"invalid"`)
	assert.Contains(t, prints(t, db, "purge -before 1d -all-tenants", succeeded), "purged: 0 ")
	var remembered int
	require.NoError(t, db.QueryRow(ctx, "select count(*) from booking.sync_event").Scan(&remembered))
	assert.Zero(t, remembered)
}

func TestHelp(t *testing.T) {
	overview, _ := runs(t, "", "-h", succeeded)
	for _, c := range commands {
		assert.Contains(t, overview, c.summary)
		stdout, _ := runs(t, "", "help "+c.name, succeeded)
		assert.Contains(t, stdout, "-schema name")
	}
	_, stderr := runs(t, "", "verify", failed)
	assert.Contains(t, stderr, "DATABASE_URL is not set")
}

func TestNoErrorHasThePassword(t *testing.T) {
	t.Parallel()
	server, err := url.Parse(testdb.EmptyURL(t))
	require.NoError(t, err)
	for _, c := range []struct{ url, line, want string }{
		{"postgres://nobody:sesame@" + server.Host + "/none", "verify", "cannot connect"},
		{"postgres://nobody:sesame@" + server.Host + "/none?sslmode=bad", "verify", "cannot be read"},
		{"postgres://127.0.0.1:1/sesame@" + server.Host + "/none", "verify", "cannot be read"},
		{"postgres://nobody:se%same@" + server.Host + "/none", "verify -json", "cannot be read"},
		{strings.Replace(server.String(), server.Path, "/db&password=sesame", 1), "verify", "its database does not exist"},
		{"postgres://nobody%3Asesame@" + server.Host + "/none", "verify -json", "its user"},
		{"host=127.0.0.1 password='open sesame", "verify", "cannot be read"},
		{"", "postgres://nobody:sesame@127.0.0.1", "must be a command"},
		{"", "verify postgres://nobody:sesame@127.0.0.1", "goes in DATABASE_URL"},
		{"", "purge -before postgres://nobody:sesame@127.0.0.1", "not a date"},
	} {
		stdout, stderr := runs(t, c.url, c.line, failed)
		assert.Contains(t, stderr, c.want)
		assert.NotContains(t, stdout+stderr, "same")
	}
}
