package environment

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"

	"github.com/booking/booking"
	. "github.com/booking/booking/internal/suite/fixture"
)

func beginSQL(f *Fixture, level sql.IsolationLevel) *sql.Tx {
	f.T.Helper()
	db := stdlib.OpenDBFromPool(f.DB)
	tx, err := db.BeginTx(f.Ctx, &sql.TxOptions{Isolation: level})
	f.NoError(err)
	f.T.Cleanup(func() { _, _ = tx.Rollback(), db.Close() })
	return tx
}

func TestFromSQLRunsInTheCallersTransaction(t *testing.T) {
	f := Setup(t)
	tx := beginSQL(f, sql.LevelDefault)
	f.Tour(booking.FromSQL(tx))
	f.NoError(tx.Rollback())
	f.Zero(f.Count("booking.reservation"))

	tx = beginSQL(f, sql.LevelDefault)
	x := f.Must(f.Booking("A", 10, 11)(booking.FromSQL(tx)))
	f.NoError(tx.Commit())
	f.Equal(x, f.Get(x.ID))
}

func TestFromSQLGivesTypedFailures(t *testing.T) {
	f := Setup(t)
	tx := booking.FromSQL(beginSQL(f, sql.LevelRepeatableRead))
	f.Must(f.Booking("B", 10, 11)(tx))
	f.Book("A", 10, 11)

	err := Failure(f.Booking("A", 10, 11)(tx))
	f.ErrorIs(err, booking.ErrSerialization)
	f.ErrorAs(err, new(*pgconn.PgError))
	f.ErrorIs(Failure(booking.Store{Schema: "missing"}.Get(f.Ctx, booking.FromSQL(beginSQL(f, sql.LevelDefault)), 1)), booking.ErrNotMigrated)
}

// fieldError has the shape of an error from Bun's driver.
type fieldError map[byte]string

func (e fieldError) Error() string       { return e['M'] }
func (e fieldError) Field(k byte) string { return e[k] }

func TestClassifyReadsTheCodeFromAnErrorsFields(t *testing.T) {
	assert.ErrorIs(t, booking.Classify(fieldError{'C': "40P01"}), booking.ErrDeadlock)
}

// A forgetfulConn runs each query and then, as lib/pq does when the reply is lost,
// reports a bad connection, which database/sql takes as leave to send it again.
type forgetfulConn struct{ *stdlib.Conn }

func (c forgetfulConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	_, err := c.ExecContext(ctx, query, args)
	return nil, cmp.Or(err, driver.ErrBadConn)
}

type forgetfulConnector struct{ driver.Connector }

func (c forgetfulConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return forgetfulConn{conn.(*stdlib.Conn)}, nil
}

func TestFromSQLNeverSendsACallTwice(t *testing.T) {
	f := Setup(t)
	db := sql.OpenDB(forgetfulConnector{stdlib.GetPoolConnector(f.DB)})
	defer db.Close()
	f.ErrorIs(Failure(f.Picking(booking.Choice{Among: Numbered("U", 5)}, 10, 11)(booking.FromSQL(db))), driver.ErrBadConn)
	f.Equal(1, f.Count("booking.reservation"))
}

func TestFromSQLOnAPoolGivesItsConnectionBack(t *testing.T) {
	f := Setup(t)
	db := stdlib.OpenDBFromPool(f.DB)
	defer db.Close()
	f.Tour(booking.FromSQL(db))
	f.Zero(db.Stats().InUse)
}
