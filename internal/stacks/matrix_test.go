package stacks

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
)

// failingHandles has what each verdict of the manual's table means.
var failingHandles = map[string][]handle{
	"Works": {}, "Fails": {transaction, pool, connection}, "Fails outside a transaction": {pool, connection},
}

// cures has the setting that a driver's error must name.
var cures = map[string]string{"pgx": "default_query_exec_mode=exec", "pgx's stdlib": "default_query_exec_mode=exec", "lib/pq": "binary_parameters=yes"}

func TestEveryCellOfTheMatrix(t *testing.T) {
	table := section(t, "stacks.md", "Drivers and poolers")
	for _, needed := range append(slices.Collect(maps.Keys(sqlDrivers)), "=cache_statement", "=cache_describe", "=describe_exec", "=exec", "=simple_protocol") {
		require.Contains(t, table, needed)
	}
	for _, row := range rows(t, table) {
		driver, setting, onTop := row[0], strings.Join(spans(row[1]), ""), slices.Sorted(maps.Keys(layers))
		if driver == "pgx" {
			onTop = []string{"alone"}
		}
		for _, layer := range onTop {
			t.Run(strings.ReplaceAll(strings.Join([]string{driver, setting, layer}, ","), "/", "-"), func(t *testing.T) {
				f := Setup(t)
				f.Exec(failOnRequest)
				direct := f.DB.Config().ConnString()
				pooled := testdb.PgBouncer(t, direct)
				tracks, verdict := tracksPreparedStatements(f, pooled), row[2]
				if tracks {
					verdict = row[3]
				}
				f.Contains(failingHandles, verdict)

				for route, url := range map[string]string{"directly": direct, "through PgBouncer": pooled} {
					s := open(t, driver, layer, strings.TrimSuffix(throughProxy(t, url)+"&"+setting, "&"))
					for h, run := range s {
						t.Run(route+","+handles[h], func(t *testing.T) {
							c := cell{SetupOn(t, f.DB, booking.Store{}.For(route+handles[h])), run, handle(h) == transaction, layer == preparingGORM}
							switch {
							case url == pooled && layer == preparingGORM && c.inTransaction && !tracks:
								c.failsLoudly("PrepareStmt")
							case url == pooled && slices.Contains(failingHandles[verdict], handle(h)):
								c.failsLoudly(cures[driver])
							default:
								c.keepsTheContract()
							}
						})
					}
					if url == direct { // once for each stack, as it takes longer than all the rest
						f.NoError(s[transaction](func(tx booking.Querier) error { f.Tour(tx); return nil }))
					}
				}
			})
		}
	}
}

// A pooler that tracks prepared statements gives them names of its own.
func tracksPreparedStatements(f *Fixture, url string) bool {
	conn := must(pgx.Connect(f.Ctx, url+"&default_query_exec_mode=exec"))
	defer conn.Close(f.Ctx)
	must(conn.Exec(f.Ctx, "begin"))
	defer func() { must(conn.Exec(f.Ctx, "rollback")) }()
	must(conn.PgConn().Prepare(f.Ctx, "probe", "select 1", nil))
	return !Scalar[bool](f, conn, "select exists (select from pg_prepared_statements where name = 'probe')")
}
