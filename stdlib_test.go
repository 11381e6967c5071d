package booking_test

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
)

func (f *fixture) beginSQL(level sql.IsolationLevel) *sql.Tx {
	f.t.Helper()
	db := stdlib.OpenDBFromPool(f.db)
	tx, err := db.BeginTx(f.ctx, &sql.TxOptions{Isolation: level})
	f.NoError(err)
	f.t.Cleanup(func() { _, _ = tx.Rollback(), db.Close() })
	return tx
}

func TestFromSQLRunsInTheCallersTransaction(t *testing.T) {
	f := setup(t)
	tx := f.beginSQL(sql.LevelDefault)
	f.tour(booking.FromSQL(tx))
	f.NoError(tx.Rollback())
	f.Zero(f.count("booking.reservation"))

	tx = f.beginSQL(sql.LevelDefault)
	x := f.must(f.booking("A", 10, 11)(booking.FromSQL(tx)))
	f.NoError(tx.Commit())
	f.Equal(x, f.get(x.ID))
}

func TestFromSQLGivesTypedFailures(t *testing.T) {
	f := setup(t)
	tx := booking.FromSQL(f.beginSQL(sql.LevelRepeatableRead))
	f.must(f.booking("B", 10, 11)(tx))
	f.book("A", 10, 11)

	err := failure(f.booking("A", 10, 11)(tx))
	f.ErrorIs(err, booking.ErrSerialization)
	f.ErrorAs(err, new(*pgconn.PgError))
	f.ErrorIs(failure(booking.Store{Schema: "missing"}.Get(f.ctx, booking.FromSQL(f.beginSQL(sql.LevelDefault)), 1)), booking.ErrNotMigrated)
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
	f := setup(t)
	db := sql.OpenDB(forgetfulConnector{stdlib.GetPoolConnector(f.db)})
	defer db.Close()
	f.ErrorIs(failure(f.picking(booking.Choice{Among: numbered("U", 5)}, 10, 11)(booking.FromSQL(db))), driver.ErrBadConn)
	f.Equal(1, f.count("booking.reservation"))
}

func TestFromSQLOnAPoolGivesItsConnectionBack(t *testing.T) {
	f := setup(t)
	db := stdlib.OpenDBFromPool(f.db)
	defer db.Close()
	f.tour(booking.FromSQL(db))
	f.Zero(db.Stats().InUse)
}
