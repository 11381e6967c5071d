package admin

import (
	"os"
	"regexp"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
	"github.com/booking/booking/schema"
)

func TestTheDocumentedPrivilegesAreEnoughAndNoMore(t *testing.T) {
	f := Setup(t)
	role := f.RoleWithTheDocumentedGrants()
	f.SetOutbox(true)
	for _, level := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.Serializable} {
		tx := f.BeginAt(level)
		f.NoError(Failure(tx.Exec(f.Ctx, "set local role "+role)))
		f.Tour(tx)
		f.Len(f.Drain(tx, 10), 10)
		f.Positive(Scalar[int](f, tx, "select count(*) from booking.reservation_view"))
		f.NoError(Failure(f.S.RepairDrift(f.Ctx, tx)))
		f.NoError(Failure(f.S.Verify(f.Ctx, tx)))
		f.NoError(tx.Rollback(f.Ctx))
	}

	conn, err := pgx.ConnectConfig(f.Ctx, f.DB.Config().ConnConfig)
	f.NoError(err)
	defer conn.Close(f.Ctx)
	f.NoError(Failure(conn.Exec(f.Ctx, "set role "+role)))
	f.NoError(schema.Migrate(f.Ctx, conn, ""), "with nothing to do")
	f.NoError(schema.SetOutbox(f.Ctx, conn, "", true), "with nothing to do")
	for _, sql := range []string{"alter table booking.reservation_room drop constraint no_overlap", "delete from booking.past_version"} {
		var pgErr *pgconn.PgError
		f.ErrorAs(Failure(conn.Exec(f.Ctx, sql)), &pgErr)
		f.Equal(pgerrcode.InsufficientPrivilege, pgErr.Code)
	}
}

// The policy is read from the manual, so that it cannot fall behind.
func TestTheManualsPolicyProtectsEveryTableAndNeedsATenant(t *testing.T) {
	f := Setup(t)
	f.Exec("alter table booking.reservation enable row level security")
	f.Contains(f.Verify().Faults, "table outbox has no row-level security, though others have; give it the same policy")
	f.ErrorContains(schema.SetOutbox(f.Ctx, f.DB, "", true), "give outbox the same policy first")

	manual := Read(os.ReadFile("../../../docs/schema.md"))(f, func() {})
	f.Exec(string(regexp.MustCompile("(?s)### Row-level security.*?```sql(.*?)```").FindSubmatch(manual)[1]))
	f.Empty(f.Verify().Faults)
	f.SetOutbox(true)
	role, ours := f.RoleWithTheDocumentedGrants(), f.S.For("ours")
	f.Must(ours.Book(f.Ctx, f.DB, "A", Hours(10, 11), None))
	f.Must(f.S.For("theirs").Book(f.Ctx, f.DB, "A", Hours(10, 11), None))

	tx := f.Begin()
	f.NoError(Failure(tx.Exec(f.Ctx, "set local role "+role+"; set local app.tenant = 'ours'")))
	f.Len(f.Drain(tx, 10), 1)
	// This is the value that a connection has once the transaction that set it has ended.
	f.NoError(Failure(tx.Exec(f.Ctx, "set local app.tenant = ''")))
	f.ErrorContains(Failure(ours.FreeRooms(f.Ctx, tx, booking.Search{Rooms: Rooms("A"), Within: Hours(10, 11)})), "app.tenant is not set")
}
