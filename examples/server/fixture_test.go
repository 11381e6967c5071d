package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/pgserver"
	"github.com/booking/booking/internal/testdb"
)

const (
	patience = 15 * time.Second
	tick     = 5 * time.Millisecond
)

// A fixture is the whole service on loopback, with a database of its own.
type fixture struct {
	t      *testing.T
	addr   string
	db     *pgxpool.Pool
	client *http.Client
	stop   func() error
}

func newFixture(t *testing.T, changes ...func(*config)) *fixture {
	t.Helper()
	return newFixtureOn(t, testdb.Pool(t), changes...)
}

// newFixtureOnItsOwnServer is for a test that stops the database.
func newFixtureOnItsOwnServer(t *testing.T, changes ...func(*config)) (*fixture, *pgserver.Cluster) {
	t.Helper()
	_, err := pgserver.Program("postgres")
	testdb.NeedTool(t, err)
	cluster, err := pgserver.StartCluster(t.Context(), pgserver.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Close()) })
	db, err := pgxpool.New(t.Context(), cluster.URL())
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return newFixtureOn(t, db, changes...), cluster
}

func newFixtureOn(t *testing.T, db *pgxpool.Pool, changes ...func(*config)) *fixture {
	t.Helper()
	cfg := defaults
	cfg.schema, cfg.reapEvery = "booking", time.Hour
	for _, change := range changes {
		change(&cfg)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	f := &fixture{t: t, addr: listener.Addr().String(), db: db}
	f.client = &http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}

	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- run(ctx, slog.New(slog.DiscardHandler), cfg, listener, f.db.Config().ConnString()) }()
	f.stop = sync.OnceValue(func() error { cancel(); return <-stopped })
	t.Cleanup(func() { assert.NoError(t, f.stop()) })
	f.get("/health").is(http.StatusOK)
	return f
}

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// do can be called from any goroutine. A failure to connect is a reply with status 0.
func (f *fixture) do(method, path, body string, headers ...string) reply {
	r, err := http.NewRequest(method, "http://"+f.addr+path, strings.NewReader(body))
	if err != nil {
		return reply{t: f.t, body: err.Error()}
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := f.client.Do(r)
	if err != nil {
		return reply{t: f.t, body: err.Error()}
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	assert.NoError(f.t, err)
	return reply{f.t, response.StatusCode, response.Header, string(data)}
}

func (f *fixture) get(path string, headers ...string) reply { return f.do("GET", path, "", headers...) }

func (f *fixture) post(path, body string, headers ...string) reply {
	return f.do("POST", path, body, headers...)
}

func (r reply) is(status int) reply {
	r.t.Helper()
	require.Equal(r.t, status, r.status, r.body)
	return r
}

func parse[T any](r reply) (body T) {
	r.t.Helper()
	require.Equal(r.t, "application/json", r.header.Get("Content-Type"))
	require.NoError(r.t, json.Unmarshal([]byte(r.body), &body), r.body)
	return body
}

func (r reply) reservation(status int) booking.Reservation {
	r.t.Helper()
	return parse[booking.Reservation](r.is(status))
}

func (r reply) refused(status int, code string) problem {
	r.t.Helper()
	p := parse[problem](r.is(status))
	assert.Equal(r.t, code, p.Code)
	assert.NotEmpty(r.t, p.Message)
	assert.Equal(r.t, status == http.StatusServiceUnavailable, r.header.Get("Retry-After") == "1", "Retry-After")
	return p
}

func instant(clock string) string { return "2027-06-07T" + clock + ":00Z" }

func between(from, to string) booking.Range {
	during, err := parseRange(instant(from), instant(to))
	if err != nil {
		panic(err)
	}
	return during
}

func times(from, to string) string {
	return fmt.Sprintf(`"from":%q,"to":%q`, instant(from), instant(to))
}

func query(from, to string) string { return "?from=" + instant(from) + "&to=" + instant(to) }

func pathOf(r booking.Reservation) string { return fmt.Sprintf("/v1/reservations/%d", r.ID) }

func confirmPath(r booking.Reservation) string { return fmt.Sprintf("/v1/holds/%d/confirm", r.ID) }

func (f *fixture) defineCars(units string) {
	f.t.Helper()
	f.post("/v1/resources", `{"id":"cars","units":`+units+`}`).is(http.StatusCreated)
}

func (f *fixture) holdCar(from, to string, headers ...string) reply {
	return f.post("/v1/holds", `{"resource_id":"cars",`+times(from, to)+`}`, headers...)
}

// book takes rooms in the form "A+B".
func (f *fixture) book(title, rooms, from, to string, headers ...string) reply {
	body, err := json.Marshal(bookRequest{strings.Split(rooms, "+"), instant(from), instant(to), title})
	require.NoError(f.t, err)
	return f.post("/v1/reservations", string(body), headers...)
}

func (f *fixture) exec(sql string) {
	f.t.Helper()
	_, err := f.db.Exec(f.t.Context(), sql)
	require.NoError(f.t, err)
}

// rival books a room from 09:00 to 10:00 in a transaction that it leaves open.
func (f *fixture) rival(room string) pgx.Tx {
	f.t.Helper()
	tx, err := f.db.Begin(f.t.Context())
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	_, err = booking.Book(f.t.Context(), tx, room, between("09:00", "10:00"), booking.Details{})
	require.NoError(f.t, err)
	return tx
}

func (f *fixture) untilBlocked() {
	f.t.Helper()
	require.Eventually(f.t, func() bool {
		var blocked bool
		err := f.db.QueryRow(f.t.Context(), `select exists (select from pg_stat_activity
			where datname = current_database() and wait_event_type = 'Lock')`).Scan(&blocked)
		return err == nil && blocked
	}, patience, tick)
}

func (f *fixture) untilBodyHas(path, text string) {
	f.t.Helper()
	require.Eventually(f.t, func() bool { return strings.Contains(f.get(path).body, text) }, patience, tick, text)
}

func together(n int, call func() reply) []reply {
	replies := make([]reply, n)
	var wg sync.WaitGroup
	for i := range replies {
		wg.Go(func() { replies[i] = call() })
	}
	wg.Wait()
	return replies
}
