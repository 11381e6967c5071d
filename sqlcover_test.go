package booking_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking/internal/pgserver"
)

var sqlCover = flag.Bool("sqlcover", false, "list the PL/pgSQL statements that no test runs; needs installed binaries with plpgsql_check")

func TestMain(m *testing.M) {
	if flag.Parse(); !*sqlCover {
		m.Run()
		return
	}
	cluster, err := pgserver.StartCluster(context.Background(), pgserver.Options{
		Settings: []string{"shared_preload_libraries=plpgsql,plpgsql_check", "plpgsql_check.profiler=on"},
	})
	if err == nil {
		err = os.Setenv(pgserver.EnvURL, cluster.URL())
	}
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
	coverage.print()
}

// A profile says whether any test has run each statement, by its place in a function.
type profile struct {
	mu  sync.Mutex
	ran map[string]bool
}

var coverage = profile{ran: map[string]bool{}}

// add takes what the profiler has counted in a test's database, and frees its memory for the next.
func (p *profile) add(t *testing.T, db *pgxpool.Pool) {
	const functions = ` from pg_proc f join pg_language l on l.oid = prolang and lanname = 'plpgsql'
		and 'anyelement'::regtype <> all (proargtypes)` // the profiler fails on a polymorphic function
	const ours = ` where pronamespace = (select oid from pg_namespace where nspname = 'booking')`
	ctx := context.Background()
	conn, err := pgx.ConnectConfig(ctx, db.Config().ConnConfig)
	require.NoError(t, err)
	defer conn.Close(ctx)
	require.NoError(t, failure(conn.Exec(ctx, "set search_path = public; create extension plpgsql_check")))
	rows, _ := conn.Query(ctx, `select format('%s, line %3s: %s (%s)', proname, lineno, stmtname, stmtid), coalesce(exec_stmts > 0, false)`+
		functions+`, plpgsql_profiler_function_statements_tb(f.oid)`+ours+` and lineno > 0`)
	p.mu.Lock()
	defer p.mu.Unlock()
	var statement string
	var ran bool
	require.NoError(t, failure(pgx.ForEachRow(rows, []any{&statement, &ran}, func() error {
		p.ran[statement] = p.ran[statement] || ran
		return nil
	})))
	require.NoError(t, failure(conn.Exec(ctx, "select plpgsql_profiler_reset(f.oid)"+functions+ours)))
}

func (p *profile) print() {
	missed := slices.DeleteFunc(slices.Sorted(maps.Keys(p.ran)), func(statement string) bool { return p.ran[statement] })
	for _, statement := range missed {
		fmt.Println("not run:", statement)
	}
	fmt.Printf("%d of %d PL/pgSQL statements were run\n", len(p.ran)-len(missed), len(p.ran))
}
