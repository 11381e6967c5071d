package stacks

import (
	"testing"

	"gorm.io/gorm"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

type Order struct{ Reservation booking.ID }

func TestTheManualsGORMRecipeCommitsAnOrderWithItsBooking(t *testing.T) {
	f := Setup(t)
	gormDB := openGORM(openSQL(t, "pgx's stdlib", f.DB.Config().ConnString()), false)
	ctx, store, during, details := f.Ctx, f.S, Hours(10, 11), None
	order := func() error {
		err := gormDB.Transaction(func(tx *gorm.DB) error {
			r, err := store.Book(ctx, booking.FromSQL(tx.Statement.ConnPool), "A", during, details)
			if err != nil {
				return err
			}
			return tx.Create(&Order{Reservation: r.ID}).Error
		})
		return err
	}
	f.ErrorContains(order(), "orders")
	f.Zero(f.Count("booking.reservation"))

	f.Exec("create table orders (reservation bigint references booking.reservation)")
	f.NoError(order())
	f.ErrorIs(order(), booking.ErrAlreadyBooked)
	f.Equal(1, f.Count("orders join booking.reservation on id = reservation"))
}

// GORM returns an empty sql.Row then, which panics if it is scanned.
func TestGORMWithPrepareStmtGivesAnErrorAfterALostConnection(t *testing.T) {
	f := Setup(t)
	tx := openGORM(openSQL(t, "pgx's stdlib", f.DB.Config().ConnString()), true).Begin()
	defer tx.Rollback()
	db := booking.FromSQL(tx.Statement.ConnPool)
	f.Exec("select pg_terminate_backend($1, 30000)", Scalar[int](f, db, "select pg_backend_pid()"))
	f.ErrorContains(Failure(f.Booking("A", 10, 11)(db)), "check the connection")
}
