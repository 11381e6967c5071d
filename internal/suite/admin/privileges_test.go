package admin

import (
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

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
