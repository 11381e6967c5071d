package booking_test

import (
	"crypto/rand"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/booking/booking/schema"
)

// The grants are read from the manual, so that it cannot fall behind.
func (f *fixture) roleWithTheDocumentedGrants() string {
	manual, err := os.ReadFile("docs/schema.md")
	f.NoError(err)
	role := "app_" + strings.ToLower(rand.Text())
	f.exec("create role " + role + "; grant " + role + " to current_user")
	f.t.Cleanup(func() { f.exec("drop owned by " + role + "; drop role " + role) })
	for _, grant := range regexp.MustCompile(`(?m)^(grant .*) to app;`).FindAllSubmatch(manual, -1) {
		f.exec(string(grant[1]) + " to " + role)
	}
	return role
}

func TestTheDocumentedPrivilegesAreEnoughAndNoMore(t *testing.T) {
	f := setup(t)
	role := f.roleWithTheDocumentedGrants()
	f.setOutbox(true)
	for _, level := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.Serializable} {
		tx := f.beginAt(level)
		f.NoError(failure(tx.Exec(f.ctx, "set local role "+role)))
		f.tour(tx)
		f.Len(f.drain(tx, 10), 10)
		f.Positive(scalar[int](f, tx, "select count(*) from booking.reservation_view"))
		f.NoError(failure(f.s.RepairDrift(f.ctx, tx)))
		f.NoError(failure(f.s.Verify(f.ctx, tx)))
		f.NoError(tx.Rollback(f.ctx))
	}

	conn, err := pgx.ConnectConfig(f.ctx, f.db.Config().ConnConfig)
	f.NoError(err)
	defer conn.Close(f.ctx)
	f.NoError(failure(conn.Exec(f.ctx, "set role "+role)))
	f.NoError(schema.Migrate(f.ctx, conn, ""), "with nothing to do")
	f.NoError(schema.SetOutbox(f.ctx, conn, "", true), "with nothing to do")
	for _, sql := range []string{"alter table booking.reservation_room drop constraint no_overlap", "delete from booking.past_version"} {
		var pgErr *pgconn.PgError
		f.ErrorAs(failure(conn.Exec(f.ctx, sql)), &pgErr)
		f.Equal(pgerrcode.InsufficientPrivilege, pgErr.Code)
	}
}
