package testdb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking/schema"
)

// EnvCitus names a Citus cluster: superusers' URLs, separated by spaces, of the
// coordinator and then of each worker.
const EnvCitus = "BOOKING_TEST_CITUS"

// EnvCitusBefore names a file of SQL that installs and distributes an earlier release.
// The template then gets to today's version by an upgrade.
const EnvCitusBefore = "BOOKING_TEST_CITUS_BEFORE"

// OnCitus reports whether [EnvCitus] is set.
func OnCitus() bool { return os.Getenv(EnvCitus) != "" }

// BlockedSQL returns a query that says whether the backend with the process ID $1 waits for the one with $2. An ID of 0
// stands for any backend. On a cluster, a global pid names the coordinator's backend on whichever node its work is waiting.
func BlockedSQL(onCitus bool) string {
	if onCitus {
		return `select exists (select from citus_internal_global_blocked_processes()
			where $1::int in (citus_pid_for_gpid(waiting_global_pid), 0) and $2::int in (citus_pid_for_gpid(blocking_global_pid), 0))`
	}
	return `select exists (select from pg_stat_activity, unnest(pg_blocking_pids(pid)) blocker
		where datname = current_database() and $1::int in (pid, 0) and $2::int in (blocker, 0))`
}

// A cluster is a coordinator followed by its workers. A database on it is one of
// the same name on each.
type cluster []server

var (
	sharedCluster = sync.OnceValues(func() (c cluster, err error) {
		for rawURL := range strings.FieldsSeq(os.Getenv(EnvCitus)) {
			s, err := parseServer(rawURL)
			if err != nil {
				return nil, fmt.Errorf("%s has a part that is not a valid postgres:// URL", EnvCitus)
			}
			c = append(c, s)
		}
		if len(c) < 3 {
			return nil, fmt.Errorf("%s must name a coordinator and at least two workers", EnvCitus)
		}
		return c, nil
	})
	sharedCitusTemplate = sync.OnceValues(func() (string, error) {
		c, err := sharedCluster()
		if err != nil {
			return "", err
		}
		return c.template()
	})
)

// CitusURL is [URL] on the cluster, with the schema distributed.
func CitusURL(t testing.TB) string {
	t.Helper()
	template, err := sharedCitusTemplate()
	if err != nil {
		t.Fatalf("bookingtest: %v", err)
	}
	c, _ := sharedCluster() // the template was made on it
	name, err := c.clone(template)
	keep(t, func() error { return c.drop(name) }, err)
	return database{c[0], name}.url()
}

// EmptyCitusURL is [EmptyURL] on the cluster, with the workers registered.
func EmptyCitusURL(t testing.TB) string {
	t.Helper()
	c, err := sharedCluster()
	if err != nil {
		t.Fatalf("bookingtest: %v", err)
	}
	name, err := c.empty()
	keep(t, func() error { return c.drop(name) }, err)
	return database{c[0], name}.url()
}

func (c cluster) exec(sql string) error {
	var errs []error
	for _, s := range c {
		errs = append(errs, s.exec(sql))
	}
	return errors.Join(errs...)
}

func (c cluster) drop(name string) error {
	// Citus's background workers would otherwise connect again from the other nodes.
	return errors.Join(
		c.exec("alter database "+quote(name)+" allow_connections false"),
		c.exec("drop database "+quote(name)+" with (force)"))
}

func (c cluster) clone(template string) (string, error) {
	name := "booking_test_" + strings.ToLower(rand.Text())
	return name, c.exec("create database " + quote(name) + " template " + quote(template))
}

// Adding a node updates its roles, which all its databases share.
var addingNodes sync.Mutex

func (c cluster) empty() (string, error) {
	addingNodes.Lock()
	defer addingNodes.Unlock()
	name, err := c.clone(emptyTemplate)
	for _, s := range c {
		err = errors.Join(err, with(database{s, name}.url(), func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, "create extension citus")
			return err
		}))
	}
	if err != nil {
		return name, err
	}
	return name, with(database{c[0], name}.url(), func(ctx context.Context, conn *pgx.Conn) error {
		register := "select citus_set_coordinator_host($1, $2)"
		for _, s := range c {
			node, err := pgx.ParseConfig(s.admin.String())
			if err != nil {
				return err
			}
			if _, err := conn.Exec(ctx, register, node.Host, node.Port); err != nil {
				return err
			}
			register = "select citus_add_node($1, $2)"
		}
		return nil
	})
}

// template is server.template for a cluster. Citus's catalog names nodes but not
// the database, so a copy on every node is a cluster of its own.
func (c cluster) template() (string, error) {
	tables, err := schema.SQL("", 1, schema.Latest())
	if err != nil {
		return "", err
	}
	distribute, err := schema.CitusSQL("")
	if err != nil {
		return "", err
	}
	var before []byte
	if path := os.Getenv(EnvCitusBefore); path != "" {
		if before, err = os.ReadFile(path); err != nil {
			return "", err
		}
	}
	name, exists, err := c[0].findTemplate(os.Getenv(EnvCitus) + string(before) + tables + distribute)
	if err != nil || exists {
		return name, err
	}
	draft, err := c.empty()
	if err == nil {
		err = with(database{c[0], draft}.url(), func(ctx context.Context, conn *pgx.Conn) error {
			if _, err := conn.Exec(ctx, "set citus.shard_count = 4;"+string(before)); err != nil {
				return err
			}
			if err := schema.Migrate(ctx, conn, ""); err != nil || before != nil { // which has distributed it
				return err
			}
			_, err := conn.Exec(ctx, distribute)
			return err
		})
	}
	// Citus keeps a background worker in each database, which would stop it being cloned.
	for _, sql := range []string{
		"alter database " + quote(draft) + " allow_connections false",
		"select pg_terminate_backend(pid) from pg_stat_activity where datname = '" + draft + "'",
		"alter database " + quote(draft) + " rename to " + quote(name),
	} {
		if err == nil {
			err = c.exec(sql)
		}
	}
	if err != nil {
		return "", errors.Join(fmt.Errorf("build the template: %w", err), c.drop(draft))
	}
	return name, nil
}
