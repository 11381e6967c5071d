package stacks

import (
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
	. "github.com/booking/booking/internal/suite/fixture"
)

// These are what the manual says not to pass.
func TestAWrapperThatIsNoTransactionWritesAndLocksNothing(t *testing.T) {
	f := Setup(t)
	f.SetOutbox(true)
	f.DefineStock(9)
	x := f.Book("A", 10, 11)
	for driver := range sqlDrivers {
		db := openSQL(t, driver, throughProxy(t, f.DB.Config().ConnString()))
		conn := must(sqlx.NewDb(db, "postgres").Connx(f.Ctx))
		defer conn.Close()
		for name, wrapper := range map[string]booking.SQLQuerier{
			"sqlx.DB": sqlx.NewDb(db, "postgres"), "sqlx.Conn": conn, "bun.DB": bun.NewDB(db, pgdialect.New()), preparingGORM: openGORM(db, true).ConnPool,
		} {
			db := booking.FromSQL(wrapper)
			sale := Failure(f.S.BookStock(f.Ctx, db, "S", 1, Hours(10, 11), booking.Details{Owner: atItsStart.request()}))
			f.ErrorContains(sale, "*sql.DB", name)
			for _, err := range []error{
				sale, Failure(f.S.Drain(f.Ctx, db, 1)), Failure(f.S.Lock(f.Ctx, db, []booking.ID{x.ID})),
				Failure(ical.Sync(f.Ctx, db, f.S, ical.Source{Name: "site", Room: "B"}, Hours(0, 24), nil)),
			} {
				f.Invalid("tx", err)
			}
			if name != "bun.DB" {
				f.Equal(x, f.Must(f.S.Get(f.Ctx, db, x.ID)), "a read can be sent twice")
			}
		}
	}
	f.Equal([]int{1, 1}, []int{f.Count("booking.reservation"), f.Count("booking.outbox")})
}

func TestBunsOwnTransactionFailsAndSaysWhatToPass(t *testing.T) {
	f := Setup(t)
	const advice = "give FromSQL the *sql.Tx"
	for driver, says := range map[string]string{"Bun's pgdriver": advice, "lib/pq": advice, "pgx's stdlib": "arguments, got 0"} {
		tx := must(bun.NewDB(openSQL(t, driver, f.DB.Config().ConnString()), pgdialect.New()).BeginTx(f.Ctx, nil))
		f.ErrorContains(Failure(f.Booking("A", 10, 11)(booking.FromSQL(tx))), says, driver)
		f.NoError(tx.Rollback())
	}
}
