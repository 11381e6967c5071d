package schema

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking/internal/sqlname"
)

// The lock waits for open transactions that have written or locked a reservation, and makes
// later ones see the new function.
const switchOutbox = `
	lock table %[1]s.reservation in exclusive mode;
	create or replace function %[1]s.outbox_is_on() returns boolean language sql immutable as 'select %[2]t'`

const outboxIsExposed = `
	select coalesce(array_agg(tablename::text) = '{reservation}', false) from pg_tables
	where schemaname = $1 and tablename in ('reservation', 'outbox') and rowsecurity`

// SetOutbox switches the named schema's outbox on or off. The empty name means
// "booking". It is off after installation, and a later [Migrate] keeps the setting.
//
// While the outbox is on, every change to a reservation also stores a notice, whichever program makes
// the change. Read the notices with booking.Store.Drain. Switching off keeps those that are already stored.
//
// It does nothing if the outbox is already as asked. Otherwise it must run as the schema's
// owner, and it waits for open transactions that have written. Like Migrate, it gives up
// after two seconds rather than stall the application.
func SetOutbox(ctx context.Context, db Beginner, name string, on bool) error {
	if err := checkName(name); err != nil {
		return err
	}
	name = cmp.Or(name, sqlname.Default)
	return inTurn(ctx, db, name, "set the outbox of", func(tx pgx.Tx, version int) error {
		if version < latest {
			return fmt.Errorf("it is at version %d, and this release needs %d; run Migrate first", version, latest)
		}
		var was bool
		err := tx.QueryRow(ctx, "select "+sqlname.Identifier(name)+".outbox_is_on()", pgx.QueryExecModeExec).Scan(&was)
		if err != nil || was == on {
			return err
		}
		var exposed bool
		if err := tx.QueryRow(ctx, outboxIsExposed, pgx.QueryExecModeExec, name).Scan(&exposed); err != nil {
			return err
		} else if on && exposed {
			return errors.New("the table reservation has row-level security and the table outbox has none, so any tenant could read the notices; give outbox the same policy first")
		}
		_, err = tx.Exec(ctx, fmt.Sprintf(switchOutbox, sqlname.Identifier(name), on))
		return err
	})
}
