package booking_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

// notOnCitus has the tests that setup skips on a cluster, with the reasons.
var notOnCitus = map[string]string{
	"TestNoCallReadsMoreBecauseHistoryIsLong":                   "counts one server's page reads",
	"TestAPickDoesNotLookAtEachRoomThatIsSold":                  "counts one server's page reads",
	"TestPagesCostTheSameWhenAllStartAtOneInstant":              "counts one server's page reads",
	"TestLapsedHoldsLaterInTheCalendarCostNothing":              "counts one server's page reads",
	"TestLoweringACapacityIsLinearInTheBookingsToCome":          "counts one server's page reads",
	"TestRepairDriftIsLinearInAChain":                           "counts one server's page reads",
	"TestUnderRowLevelSecurityALookIsStillBounded":              "counts one server's page reads",
	"TestThePlannerCanStillBeSteered":                           "reads one server's plans",
	"TestACancelPlannedOnEmptyTablesReadsNoWindowIndex":         "counts one server's page reads",
	"TestThisServersTimeoutsShowWhetherThereWasARival":          "reads one server's errors",
	"TestWhatALargeRequestLosesIsReplacedAndTheRestIsKept":      "has a trigger",
	"TestALossThatCannotBeReplacedIsSoldOut":                    "has a trigger",
	"TestNoSaleGetsIntoAStockThatHasJustBeenRemoved":            "has a trigger",
	"TestARivalThatComesAtTheLastMomentMakesOnlyItsRequestBusy": "has a trigger",
	"TestAHoldThatLapsesInMidCallDoesNotMakeItSoldOut":          "edits several tables in one statement",
	"TestATenantsMarksAreFewHoweverMuchItBooks":                 "counts one server's advisory locks",
	"TestALateOrderKeepsItsSeatsUnlessARivalIsReallyTakingThem": "takes one server's advisory locks",
	"TestMarksTakeNoRequestOutOfABatch":                         "takes one server's advisory locks",
	"TestCallersWhoWaitForOneRivalShareStatementsAndProbes":     "expects the first ID to be 1",
	"TestMostSalesNeitherCountNorScan":                          "counts one server's function calls",
	"TestEqualRequestsShareOneSearch":                           "counts one server's function calls",
	"TestOnlyRequestsThatCanMeetTakeTurns":                      "counts one server's function calls",
	"TestALoweredStockSellsAsOneThatWasAlwaysSmall":             "counts one server's function calls",
	"TestAPickDoesNotLookAtTheRoomsThatItsCartHasTaken":         "counts one server's index scans",
	"TestAReadCannotMakeTheConstraintForget":                    "steers one server's index pages with a cursor",
	"TestPicksSpreadOutWhenEveryMarkIsTaken":                    "takes one server's advisory locks",
	"TestALargeSetLeavesAMarkForEachRoomAndNoMore":              "counts one server's advisory locks",
	"TestASetLeavesAtMostTwoSubtransactions":                    "reads one server's transaction IDs",
	"TestARequestThatTheServerRejectsFailsNoOther":              "has a trigger",
	"TestAKeyThatIsDeletedInMidCallIsFreeAgain":                 "has a trigger",
	"TestReservationJSON":                                       "expects the first ID to be 1",
	"TestOverlapIsRefusedAndNeighboursAreNot":                   "expects the first ID to be 1",
	"TestBookingCommitsAndRollsBackWithTheCaller":               "has a foreign key without the tenant",
	"TestTheSchemaRefusesRowsThatWouldEscapeTheConstraint":      "changes a row's tenant, which Citus refuses with its own error",
	"TestADeadlockOfSeveralCallsIsErrDeadlock":                  "reads a server's count of deadlocks, which omits those that Citus breaks",
	"TestAPickInADeadlockIsFoundOut":                            "chooses a deadlock's loser by deadlock_timeout, and Citus takes the younger",
	"TestAStitchedBookingInADeadlockIsFoundOut":                 "chooses a deadlock's loser by deadlock_timeout, and Citus takes the younger",
	"TestLookingUpAKeyDoesNotWaitForALockedTable":               "locks the table by which the coordinator routes the call",
	"TestSetOutboxDoesNotPassAnOpenWrite":                       "expects a lock timeout, which Citus reports as a failed connection",
	"TestADeleteThatQueuesBehindSetOutboxGivesItsNotice":        "watches one server's lock queue",
	"TestVerifyFindsAnAlteredConstraint":                        "alters several constraints in one statement, which Citus refuses",
	"TestTheDocumentedPrivilegesAreEnoughAndNoMore":             "its role cannot log in, as it must to reach a worker",
}

func setupOnCitus(t *testing.T) *fixture {
	t.Helper()
	name, _, _ := strings.Cut(t.Name(), "/")
	if reason, skip := notOnCitus[name]; skip {
		t.Skip("not on Citus: " + reason)
	}
	return citusFixture(t, testdb.CitusURL(t), booking.Store{}, func(c *pgxpool.Config) { c.MaxConns = 32 })
}

func citusFixture(t *testing.T, url string, s booking.Store, configure func(*pgxpool.Config)) *fixture {
	t.Helper()
	t.Log("running on Citus")
	f := setupOn(t, connect(t, url, func(c *pgxpool.Config) {
		c.ConnConfig.RuntimeParams["citus.propagate_set_commands"] = "local" // for SET LOCAL lock_timeout
		configure(c)
	}), s)
	f.citus = true
	return f
}

// blockedOnCitus is pg_blocking_pids for a cluster. A global pid names the
// coordinator's backend on whichever node its work is waiting.
const blockedOnCitus = `select exists (select from citus_internal_global_blocked_processes()
	where citus_pid_for_gpid(waiting_global_pid) = $1 and $2::int in (citus_pid_for_gpid(blocking_global_pid), 0))`

// deadlocksOnCitus is deadlocks for the workers, where the calls run.
func (f *fixture) deadlocksOnCitus() int {
	f.t.Helper()
	f.db.Reset()
	onWorkers := func(sql string) int {
		return scalar[int](f, f.db, "select sum(result::int) from run_command_on_workers($1)", sql)
	}
	const others = `select count(*) from pg_stat_activity
		where datname = current_database() and application_name like 'citus_internal%' and query ~ '_v\d|^COMMIT|^ROLLBACK'`
	for start := time.Now(); onWorkers(others) > 0; time.Sleep(5 * time.Millisecond) {
		f.Less(time.Since(start), patience)
	}
	return onWorkers("select deadlocks from pg_stat_database where datname = current_database()")
}

// leftNothingOnCitus is leftNothing for a cluster, where Citus holds advisory
// locks of its own. Those of two integers, objsubid 2, are a picker's marks.
func (f *fixture) leftNothingOnCitus(tx pgx.Tx) {
	f.t.Helper()
	f.Zero(scalar[int](f, f.db, `select count(*) from citus_locks
		where global_pid = $1 and mode <> 'SIReadLock' and (locktype = 'tuple' or locktype = 'advisory' and objsubid = 2)`,
		scalar[int64](f, tx, "select citus_backend_gpid()")))
	for _, tenant := range scalar[[]string](f, f.db, "select array_agg(distinct tenant) from booking.reservation") {
		f.exec("select from booking.reservation where tenant = $1 for update nowait", tenant)
		f.exec("select from booking.reservation_room where tenant = $1 for update nowait", tenant)
	}
}

func needCitus(t *testing.T) {
	t.Helper()
	if !testdb.OnCitus() {
		t.Skip("needs a Citus cluster in " + testdb.EnvCitus + "; see docs/internals.md")
	}
	t.Parallel()
}

func (f *fixture) distribute() {
	f.t.Helper()
	sql, err := schema.CitusSQL(f.s.Schema)
	f.NoError(err)
	f.exec("select set_config('citus.shard_count', '4', true);" + sql)
}

// workersOf returns how many workers have the tenants' shards.
func (f *fixture) workersOf(tenants []string) int {
	f.t.Helper()
	return scalar[int](f, f.db, `select count(distinct groupid) from pg_dist_placement where shardid in (
		select get_shard_id_for_distribution_column('booking.reservation', tenant) from unnest($1::text[]) tenant)`, tenants)
}

var citusTenants = numbered("tenant ", 6)

func TestCitusKeepsDataOfEveryKind(t *testing.T) {
	needCitus(t)
	f := citusFixture(t, testdb.EmptyCitusURL(t), booking.Store{}, func(*pgxpool.Config) {})
	f.NoError(schema.Migrate(f.ctx, f.db, ""))
	f.tour(f.db)
	clock := f.freeze()
	keyed := booking.Details{Hold: time.Hour, IdempotencyKey: "k"}
	holds := map[string]booking.Reservation{}
	for _, tenant := range citusTenants {
		s := f.s.For(tenant)
		f.NoError(s.DefinePool(f.ctx, f.db, "P", rooms("A")))
		holds[tenant] = f.must(s.BookAny(f.ctx, f.db, poolP, hours(10, 11), keyed))
	}
	everything := func() (rows []string) {
		for _, table := range []string{"reservation", "reservation_room", "past_version", "pool"} {
			stored := scalar[[]string](f, f.db, "select array_agg(t::text) from booking."+table+" t")
			f.NotEmpty(stored, table)
			rows = append(rows, stored...)
		}
		return rows
	}
	before := everything()

	for range 2 {
		f.distribute()
		f.ElementsMatch(before, everything())
	}
	f.Greater(f.workersOf(citusTenants), 1)
	f.Zero(scalar[int](f, f.db, "select pg_relation_size('booking.reservation') + pg_relation_size('booking.reservation_room')"))

	for tenant, hold := range holds {
		s := f.s.For(tenant)
		f.Equal(hold.ID, f.must(s.BookAny(f.ctx, f.db, poolP, hours(10, 11), keyed)).ID)
		f.ErrorIs(failure(s.BookAny(f.ctx, f.db, poolP, hours(10, 11), none)), booking.ErrSoldOut)
		f.Greater(f.must(s.Book(f.ctx, f.db, "A", hours(11, 12), none)).ID, hold.ID)
		f.ErrorIs(booking.Classify(failure(f.db.Exec(f.ctx,
			"update booking.reservation_room set ends_at = $2 where tenant = $1", tenant, at(12)))), booking.ErrAlreadyBooked)
	}
	clock.Advance(time.Hour)
	reaped, err := f.s.Reap(f.ctx, f.db, 100)
	f.NoError(err)
	f.Len(reaped, len(holds))
	for _, r := range reaped {
		f.Equal(holds[r.Tenant].ID, r.ID)
	}
}

func TestCitusBurstsHaveOneWinnerForEachTenant(t *testing.T) {
	needCitus(t)
	f := setupOnCitus(t)
	f.Greater(f.workersOf(citusTenants), 1)
	for round := range 5 {
		var won []string
		for _, r := range f.race(10*len(citusTenants), func(i int, tx booking.Querier) (booking.Reservation, error) {
			s := f.s.For(citusTenants[i/10])
			return s.BookLinked(f.ctx, tx, rooms("A", "B"), hours(float64(round), float64(round+1)), none)
		}, booking.ErrAlreadyBooked) {
			won = append(won, r.Tenant)
		}
		f.ElementsMatch(citusTenants, won)
	}
}

// Citus counts a row that ON CONFLICT has skipped as inserted. The loser has looked before the winner's commit, so only its insert can tell it.
func TestCitusSeesALostRaceForAnyOfItsRooms(t *testing.T) {
	needCitus(t)
	f := setupOnCitus(t)
	for i, lost := range rooms("A", "B", "C") {
		hour := float64(i)
		rival, x := f.open(lost, hour, hour+1)
		result := f.waiting(rival, f.linking(hour, hour+1, "A", "B", "C"))
		f.NoError(rival.Commit(f.ctx))
		f.Equal(booking.ConflictError{Room: lost, During: x.During, With: x.ID}, f.conflict(failure(result())))
		f.Equal(i+1, f.count("booking.reservation"))
		f.Equal(i+1, f.count("booking.reservation_room"))
	}
}

func TestCitusCommitsAndRollsBackWithTheCallersTables(t *testing.T) {
	needCitus(t)
	f := setupOnCitus(t)
	f.exec("create table orders (tenant text, reservation bigint)")
	f.exec("select create_distributed_table('orders', 'tenant', colocate_with => 'booking.reservation')")
	f.exec("alter table orders add foreign key (tenant, reservation) references booking.reservation (tenant, id)")
	f.Greater(f.workersOf(citusTenants), 1)

	for want, end := range []func(pgx.Tx, context.Context) error{pgx.Tx.Rollback, pgx.Tx.Commit} {
		tx := f.begin()
		for _, tenant := range citusTenants {
			r := f.must(f.s.For(tenant).Book(f.ctx, tx, "A", hours(10, 11), none))
			f.ErrorIs(failure(f.s.For(tenant).Book(f.ctx, tx, "A", hours(10, 11), none)), booking.ErrAlreadyBooked)
			f.NoError(failure(tx.Exec(f.ctx, "insert into orders values ($1, $2)", tenant, r.ID)))
		}
		f.NoError(end(tx, f.ctx))
		f.Equal(want*len(citusTenants), f.count("orders"))
		f.Equal(want*len(citusTenants), f.count("booking.reservation"))
	}
}

func TestCitusVerifyAndRepairReachEveryWorker(t *testing.T) {
	needCitus(t)
	f := setupOnCitus(t)
	f.torn = true
	f.Greater(f.workersOf(citusTenants), 1)
	var repairs []booking.Repair
	var overlaps []booking.Overlap
	for _, tenant := range citusTenants {
		s := f.s.For(tenant)
		x, y := f.must(s.Book(f.ctx, f.db, "A", hours(10, 11), none)), f.must(s.Book(f.ctx, f.db, "A", hours(12, 13), none))
		f.shiftByHand(y, time.Hour)
		repairs = append(repairs, booking.Repair{Tenant: tenant, ID: y.ID})
		overlaps = append(overlaps, booking.Overlap{Tenant: tenant, Room: "A", First: x.ID, Second: y.ID, During: hours(13, 14)})
	}
	f.Equal(len(citusTenants), f.drift())
	f.Len(f.verify().Drift, len(citusTenants))
	f.Equal(repairs, f.repair())
	f.True(f.verify().OK())

	f.exec("alter table booking.reservation_room drop constraint no_overlap")
	f.exec("update booking.reservation_room set ends_at = $1", at(14))
	report := f.verify()
	f.Equal(overlaps, report.Overlaps)
	f.Equal([]string{"constraint no_overlap is missing"}, report.Faults)
}

// Every test's database is distributed by CitusSQL. Running that again must do no harm.
func TestCitusCanBeDistributedAgain(t *testing.T) {
	needCitus(t)
	f := setupOnCitus(t)
	f.distribute()

	rival, x := f.open("B", 10, 11)
	result := f.waiting(rival, f.linking(10, 11, "A", "B"))
	f.NoError(rival.Commit(f.ctx))
	f.Equal(x.ID, f.conflict(failure(result())).With)
	f.tour(f.db)
}

func TestCitusInEveryQueryMode(t *testing.T) {
	for _, mode := range []pgx.QueryExecMode{
		pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeDescribeExec, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol,
	} {
		t.Run(mode.String(), func(t *testing.T) {
			needCitus(t)
			f := citusFixture(t, testdb.CitusURL(t), booking.Store{}, inMode(mode))
			f.tour(f.db)
		})
	}
}

func TestCitusWithAnOddSchemaName(t *testing.T) {
	needCitus(t)
	f := citusFixture(t, testdb.EmptyCitusURL(t), booking.Store{Schema: `My "Odd" $$ it's`}, func(*pgxpool.Config) {})
	f.NoError(schema.Migrate(f.ctx, f.db, f.s.Schema))
	f.distribute()
	f.tour(f.db)
}
