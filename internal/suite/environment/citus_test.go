package environment

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

func needCitus(t *testing.T) {
	t.Helper()
	if !testdb.OnCitus() {
		t.Skip("needs a Citus cluster in " + testdb.EnvCitus + "; see docs/internals.md")
	}
	t.Parallel()
}

func distribute(f *Fixture) {
	f.T.Helper()
	sql, err := schema.CitusSQL(f.S.Schema)
	f.NoError(err)
	f.Exec("select set_config('citus.shard_count', '4', true);" + sql)
}

// workersOf returns how many workers have the tenants' shards.
func workersOf(f *Fixture, tenants []string) int {
	f.T.Helper()
	return Scalar[int](f, f.DB, `select count(distinct groupid) from pg_dist_placement where shardid in (
		select get_shard_id_for_distribution_column('booking.reservation', tenant) from unnest($1::text[]) tenant)`, tenants)
}

var citusTenants = Numbered("tenant ", 6)

func TestCitusKeepsDataOfEveryKind(t *testing.T) {
	needCitus(t)
	f := CitusFixture(t, testdb.EmptyCitusURL(t), booking.Store{}, func(*pgxpool.Config) {})
	f.NoError(schema.Migrate(f.Ctx, f.DB, ""))
	f.Tour(f.DB)
	clock := f.Freeze()
	keyed := booking.Details{Hold: time.Hour, IdempotencyKey: "k"}
	holds := map[string]booking.Reservation{}
	for _, tenant := range citusTenants {
		s := f.S.For(tenant)
		f.NoError(s.DefinePool(f.Ctx, f.DB, "P", Rooms("A")))
		holds[tenant] = f.Must(s.BookAny(f.Ctx, f.DB, PoolP, Hours(10, 11), keyed))
	}
	everything := func() (rows []string) {
		for _, table := range []string{"reservation", "reservation_room", "past_version", "pool"} {
			stored := Scalar[[]string](f, f.DB, "select array_agg(t::text) from booking."+table+" t")
			f.NotEmpty(stored, table)
			rows = append(rows, stored...)
		}
		return rows
	}
	before := everything()

	for range 2 {
		distribute(f)
		f.ElementsMatch(before, everything())
	}
	f.Greater(workersOf(f, citusTenants), 1)
	f.Zero(Scalar[int](f, f.DB, "select pg_relation_size('booking.reservation') + pg_relation_size('booking.reservation_room')"))

	for tenant, hold := range holds {
		s := f.S.For(tenant)
		f.Equal(hold.ID, f.Must(s.BookAny(f.Ctx, f.DB, PoolP, Hours(10, 11), keyed)).ID)
		f.ErrorIs(Failure(s.BookAny(f.Ctx, f.DB, PoolP, Hours(10, 11), None)), booking.ErrSoldOut)
		f.Greater(f.Must(s.Book(f.Ctx, f.DB, "A", Hours(11, 12), None)).ID, hold.ID)
		f.ErrorIs(booking.Classify(Failure(f.DB.Exec(f.Ctx,
			"update booking.reservation_room set ends_at = $2 where tenant = $1", tenant, At(12)))), booking.ErrAlreadyBooked)
	}
	clock.Advance(time.Hour)
	reaped, err := f.S.Reap(f.Ctx, f.DB, 100)
	f.NoError(err)
	f.Len(reaped, len(holds))
	for _, r := range reaped {
		f.Equal(holds[r.Tenant].ID, r.ID)
	}
}

func TestCitusBurstsHaveOneWinnerForEachTenant(t *testing.T) {
	needCitus(t)
	f := SetupOnCitus(t)
	f.Greater(workersOf(f, citusTenants), 1)
	for round := range 5 {
		var won []string
		for _, r := range f.Race(10*len(citusTenants), func(i int, tx booking.Querier) (booking.Reservation, error) {
			s := f.S.For(citusTenants[i/10])
			return s.BookLinked(f.Ctx, tx, Rooms("A", "B"), Hours(float64(round), float64(round+1)), None)
		}, booking.ErrAlreadyBooked) {
			won = append(won, r.Tenant)
		}
		f.ElementsMatch(citusTenants, won)
	}
}

// Citus counts a row that ON CONFLICT has skipped as inserted. The loser has looked before the winner's commit, so only its insert can tell it.
func TestCitusSeesALostRaceForAnyOfItsRooms(t *testing.T) {
	needCitus(t)
	f := SetupOnCitus(t)
	for i, lost := range Rooms("A", "B", "C") {
		hour := float64(i)
		rival, x := f.Open(lost, hour, hour+1)
		result := f.Waiting(rival, f.Linking(hour, hour+1, "A", "B", "C"))
		f.NoError(rival.Commit(f.Ctx))
		f.Equal(booking.ConflictError{Room: lost, During: x.During, With: x.ID}, f.Conflict(Failure(result())))
		f.Equal(i+1, f.Count("booking.reservation"))
		f.Equal(i+1, f.Count("booking.reservation_room"))
	}
}

func TestCitusCommitsAndRollsBackWithTheCallersTables(t *testing.T) {
	needCitus(t)
	f := SetupOnCitus(t)
	f.Exec("create table orders (tenant text, reservation bigint)")
	f.Exec("select create_distributed_table('orders', 'tenant', colocate_with => 'booking.reservation')")
	f.Exec("alter table orders add foreign key (tenant, reservation) references booking.reservation (tenant, id)")
	f.Greater(workersOf(f, citusTenants), 1)

	for want, end := range []func(pgx.Tx, context.Context) error{pgx.Tx.Rollback, pgx.Tx.Commit} {
		tx := f.Begin()
		for _, tenant := range citusTenants {
			r := f.Must(f.S.For(tenant).Book(f.Ctx, tx, "A", Hours(10, 11), None))
			f.ErrorIs(Failure(f.S.For(tenant).Book(f.Ctx, tx, "A", Hours(10, 11), None)), booking.ErrAlreadyBooked)
			f.NoError(Failure(tx.Exec(f.Ctx, "insert into orders values ($1, $2)", tenant, r.ID)))
		}
		f.NoError(end(tx, f.Ctx))
		f.Equal(want*len(citusTenants), f.Count("orders"))
		f.Equal(want*len(citusTenants), f.Count("booking.reservation"))
	}
}

func TestCitusVerifyAndRepairReachEveryWorker(t *testing.T) {
	needCitus(t)
	f := SetupOnCitus(t)
	f.Torn = true
	f.Greater(workersOf(f, citusTenants), 1)
	var repairs []booking.Repair
	var overlaps []booking.Overlap
	for _, tenant := range citusTenants {
		s := f.S.For(tenant)
		x, y := f.Must(s.Book(f.Ctx, f.DB, "A", Hours(10, 11), None)), f.Must(s.Book(f.Ctx, f.DB, "A", Hours(12, 13), None))
		f.ShiftByHand(y, time.Hour)
		repairs = append(repairs, booking.Repair{Tenant: tenant, ID: y.ID})
		overlaps = append(overlaps, booking.Overlap{Tenant: tenant, Room: "A", First: x.ID, Second: y.ID, During: Hours(13, 14)})
	}
	f.Equal(len(citusTenants), f.Drift())
	f.Len(f.Verify().Drift, len(citusTenants))
	f.Equal(repairs, f.Repair())
	f.True(f.Verify().OK())

	f.Exec("alter table booking.reservation_room drop constraint no_overlap")
	f.Exec("update booking.reservation_room set ends_at = $1", At(14))
	report := f.Verify()
	f.Equal(overlaps, report.Overlaps)
	f.Equal([]string{"constraint no_overlap is missing"}, report.Faults)
}

// Every test's database is distributed by CitusSQL. Running that again must do no harm.
func TestCitusCanBeDistributedAgain(t *testing.T) {
	needCitus(t)
	f := SetupOnCitus(t)
	distribute(f)

	rival, x := f.Open("B", 10, 11)
	result := f.Waiting(rival, f.Linking(10, 11, "A", "B"))
	f.NoError(rival.Commit(f.Ctx))
	f.Equal(x.ID, f.Conflict(Failure(result())).With)
	f.Tour(f.DB)
}

func TestCitusInEveryQueryMode(t *testing.T) {
	for _, mode := range []pgx.QueryExecMode{
		pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeDescribeExec, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol,
	} {
		t.Run(mode.String(), func(t *testing.T) {
			needCitus(t)
			f := CitusFixture(t, testdb.CitusURL(t), booking.Store{}, inMode(mode))
			f.Tour(f.DB)
		})
	}
}

func TestCitusWithAnOddSchemaName(t *testing.T) {
	needCitus(t)
	f := CitusFixture(t, testdb.EmptyCitusURL(t), booking.Store{Schema: `My "Odd" $$ it's`}, func(*pgxpool.Config) {})
	f.NoError(schema.Migrate(f.Ctx, f.DB, f.S.Schema))
	distribute(f)
	f.Tour(f.DB)
}
