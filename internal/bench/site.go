package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/schema"
)

const (
	day      = 24 * time.Hour
	poolName = "house"

	// Each room has had a booking this often, up to the epoch.
	earlierEvery = 3 * time.Hour

	// Tables start with a few bookings even where history is not the subject:
	// a plan made for an empty table would handicap the baselines.
	fewEarlier = 5000

	// The scenarios with a long history share their sites, which are slow to load.
	historyOwner = "history"
)

// Earlier bookings end before the epoch, and trials book after it.
var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// A layout is the tables that a strategy needs.
type layout string

const (
	libraryTables   layout = "library"
	exclusionTables layout = "exclusion"
	indexedTables   layout = "indexed"
	slotTables      layout = "slot"
)

const plainTables = `
	create table reservation (
		id           bigint generated always as identity primary key,
		title        text not null,
		during       tstzrange not null,
		cancelled_at timestamptz);
	create table reservation_room (
		reservation_id bigint not null references reservation on delete cascade,
		room           text collate "C" not null,
		during         tstzrange not null,
		active         boolean not null default true,
		primary key (reservation_id, room));
	create table unit (pool text not null, room text collate "C" not null, primary key (pool, room));`

// ddl gives a baseline the indexes that its queries use, and no others. A pool
// is searched by time, and a named room by its name.
func (l layout) ddl(pooled bool) string {
	const slot = `create table slot (room text collate "C", starts_at timestamptz, reservation_id bigint,
		primary key (room, starts_at)) with (fillfactor = 70);`
	switch {
	case l == exclusionTables && pooled:
		return `alter table reservation_room add exclude using gist (during with &&, room with =) where (active)`
	case l == exclusionTables:
		return `alter table reservation_room add exclude using gist (room with =, during with &&) where (active)`
	case l == indexedTables && pooled:
		return `create index on reservation_room using gist (during) where active`
	case l == indexedTables:
		return `create index on reservation_room using gist (room, during) where active`
	case pooled:
		return slot + `create index on slot (starts_at)`
	}
	return slot
}

// A site is one schema, with its rooms and their earlier bookings.
type site struct {
	schema  string
	layout  layout
	rooms   []string
	pooled  bool
	earlier int
	loaded  bool
}

func (s *site) store() booking.Store { return booking.Store{Schema: s.schema} }

// site returns the owner's site of this description, which may be loaded already.
func (b *bench) site(owner string, want site) *site {
	want.schema = strings.ReplaceAll(fmt.Sprintf("%s_%s_%d", owner, want.layout, want.earlier), "-", "_")
	if b.sites[want.schema] == nil {
		b.sites[want.schema] = &want
	}
	return b.sites[want.schema]
}

// load fills the sites that are still empty, side by side.
func (b *bench) load(ctx context.Context, sites []*site) error {
	var wg sync.WaitGroup
	errs := make([]error, len(sites))
	for i, s := range sites {
		if s.loaded {
			continue
		}
		s.loaded = true
		if errs[i] = b.create(ctx, s); errs[i] != nil {
			break
		}
		wg.Go(func() { errs[i] = b.fill(ctx, s) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

func (b *bench) create(ctx context.Context, s *site) error {
	if s.layout == libraryTables {
		err := schema.Migrate(ctx, b.admin, s.schema)
		if err == nil && s.pooled {
			_, err = b.admin.Exec(ctx, "insert into "+s.schema+".pool (tenant, name, rooms) values ('', $1, $2)", poolName, s.rooms)
		}
		return err
	}
	return pgx.BeginFunc(ctx, b.admin, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, fmt.Sprintf("create schema %s; set local search_path = %[1]s, public; %s", s.schema, plainTables+s.layout.ddl(s.pooled)))
		if err == nil {
			_, err = tx.Exec(ctx, "insert into unit select $1, unnest($2::text[])", poolName, s.rooms)
		}
		return err
	})
}

// fill inserts the earlier bookings in order of time with the indexes in place,
// so that those have the shape that use would give them.
func (b *bench) fill(ctx context.Context, s *site) error {
	const batch = 100_000
	columns, values := "during", "tstzrange(t, t + interval '1 hour')"
	if s.layout == libraryTables {
		columns, values = "starts_at, ends_at", "t, t + interval '1 hour'"
	}
	insert := fmt.Sprintf(`
		with earlier as (
			select n + 1 as id, ($1::text[])[n %% cardinality($1) + 1] collate "C" as room,
				$2::timestamptz + n / cardinality($1) * $3::interval as t
			from generate_series($4::integer, $5::integer - 1) n
		), reservations as (
			insert into reservation (id, title, %[1]s) overriding system value select id, 'Earlier', %[2]s from earlier
		)
		insert into reservation_room (reservation_id, room, %[1]s) select id, room, %[2]s from earlier`, columns, values)

	// As a replica, the session skips the foreign key's trigger.
	pool, err := b.connect(ctx, s, 1, settings{"session_replication_role": "replica"}, nil)
	if err != nil {
		return err
	}
	defer pool.Close()
	for done := 0; done < s.earlier; done += batch {
		if s.earlier >= batch {
			b.progress.Printf("loading %s: %d%%", s.schema, 100*done/s.earlier)
		}
		if _, err := pool.Exec(ctx, insert, s.rooms, epoch.Add(-s.history()), earlierEvery, done, min(done+batch, s.earlier)); err != nil {
			return err
		}
	}
	if _, err := pool.Exec(ctx, "select setval(pg_get_serial_sequence('reservation', 'id'), $1)", s.earlier); err != nil {
		return err
	}
	vacuum := "vacuum (analyze) reservation, reservation_room"
	if s.layout != libraryTables {
		vacuum += ", unit"
	}
	_, err = pool.Exec(ctx, vacuum)
	return err
}

// history is how long before the epoch the earlier bookings start.
func (s *site) history() time.Duration {
	return time.Duration((s.earlier+len(s.rooms)-1)/len(s.rooms)) * earlierEvery
}

// settings are a connection's run-time parameters, by name.
type settings map[string]string

// connect opens a pool on a site.
func (b *bench) connect(ctx context.Context, s *site, connections int, with settings, statements []string) (*pgxpool.Pool, error) {
	return pgxpool.NewWithConfig(ctx, b.poolConfig(s, connections, with, statements))
}

// poolConfig prepares statements by hand, so that they survive an error, which would evict them from pgx's cache.
func (b *bench) poolConfig(s *site, connections int, with settings, statements []string) *pgxpool.Config {
	config := b.admin.Config()
	config.MaxConns = int32(connections)
	maps.Copy(config.ConnConfig.RuntimeParams, with)
	maps.Copy(config.ConnConfig.RuntimeParams, settings{"search_path": s.schema + ", public", "application_name": s.schema})
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		for _, sql := range statements {
			if _, err := conn.Prepare(ctx, sql, sql); err != nil {
				return err
			}
		}
		return nil
	}
	return config
}

// A distantConn delays each request, as a network delays a round trip.
type distantConn struct {
	net.Conn
	latency time.Duration
}

func (c distantConn) Write(p []byte) (int, error) {
	time.Sleep(c.latency)
	return c.Conn.Write(p)
}
