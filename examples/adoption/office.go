package adoption

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking"
	"github.com/booking/booking/calendar"
)

// The office's refusals, besides the library's.
var (
	ErrImporting = errors.New("adoption: some old meetings have not been imported yet")
	ErrNoMeeting = errors.New("adoption: there is no such meeting")
)

// A Meeting is a row of the application's own table.
type Meeting struct {
	ID                  int64
	User, Room          string
	Start, End, Created time.Time
	Problem             string
}

// Go has no infinite time, so one reads as the zero time, which the library refuses.
const columns = `id, user_id, room, case when isfinite(starts_at) then starts_at else '0001-01-01Z' end,
	case when isfinite(ends_at) then ends_at else '0001-01-01Z' end, created_at, problem`

func (m Meeting) request(during booking.Range) booking.Request {
	return booking.Request{Rooms: []string{m.Room}, During: during, CreatedAt: m.Created, Details: booking.Details{Owner: m.User, Ref: fmt.Sprint(m.ID)}}
}

// An Office is one tenant.
type Office struct {
	db     *pgxpool.Pool
	store  booking.Store
	tenant string
	zone   *time.Location
}

// New returns a tenant's office.
func New(db *pgxpool.Pool, store booking.Store, tenant string, zone *time.Location) *Office {
	return &Office{db: db, store: store.For(tenant), tenant: tenant, zone: zone}
}

var confirmed = []booking.Status{booking.Confirmed}

// New meetings are booked side by side. Whatever else changes a tenant's meetings has them to itself.
const (
	together = "select pg_advisory_xact_lock_shared(hashtext('meeting'), hashtext($1))"
	alone    = "select pg_advisory_xact_lock(hashtext('meeting'), hashtext($1))"
)

// locked runs fn in a transaction that sees all that was committed before it got the lock. An error takes it back whole.
func (o *Office) locked(ctx context.Context, lock string, fn func(pgx.Tx) error) error {
	return booking.RetryPolicy{Tx: pgx.TxOptions{IsoLevel: pgx.ReadCommitted}}.Do(ctx, o.db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, lock, o.tenant); err != nil {
			return err
		}
		return fn(tx)
	})
}

// meetings returns those of the tenant's that fit the rest of a query.
func (o *Office) meetings(ctx context.Context, tx pgx.Tx, rest string, args ...any) ([]Meeting, error) {
	rows, _ := tx.Query(ctx, "select "+columns+" from meeting where tenant = $1 and "+rest, append([]any{o.tenant}, args...)...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Meeting])
}

// Book adds a meeting.
func (o *Office) Book(ctx context.Context, user, room string, during booking.Range) (id int64, err error) {
	err = o.locked(ctx, together, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, "insert into meeting (tenant, user_id, room, starts_at, ends_at, imported) values ($1, $2, $3, $4, $5, true) returning id",
			o.tenant, user, room, during.Start(), during.End()).Scan(&id)
		if err != nil {
			return err
		}
		return o.book(ctx, tx, Meeting{ID: id, User: user, Room: room}, during)
	})
	return id, err
}

// book refuses while an old meeting is not imported, as its time would look free.
func (o *Office) book(ctx context.Context, tx pgx.Tx, m Meeting, during booking.Range) error {
	if old, err := o.meetings(ctx, tx, "not imported limit 1"); err != nil {
		return err
	} else if len(old) > 0 {
		return ErrImporting
	}
	_, err := o.store.BookAll(ctx, tx, []booking.Request{m.request(during)})
	return err
}

// Move gives a meeting a room and a time that no other meeting has. Move and Cancel are how a person decides a problem.
func (o *Office) Move(ctx context.Context, id int64, room string, during booking.Range) error {
	return o.locked(ctx, alone, func(tx pgx.Tx) error {
		m, err := o.release(ctx, tx, id)
		if err != nil {
			return err
		}
		m.Room = room
		if err := o.book(ctx, tx, m, during); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, "update meeting set room = $3, starts_at = $4, ends_at = $5 where tenant = $1 and id = $2", o.tenant, id, room, during.Start(), during.End())
		return err
	})
}

// Cancel deletes a meeting.
func (o *Office) Cancel(ctx context.Context, id int64) error {
	return o.locked(ctx, alone, func(tx pgx.Tx) (err error) {
		if _, err = o.release(ctx, tx, id); err == nil {
			_, err = tx.Exec(ctx, "delete from meeting where tenant = $1 and id = $2", o.tenant, id)
		}
		return err
	})
}

// release cancels a meeting's reservations, and ends its claim on their time.
func (o *Office) release(ctx context.Context, tx pgx.Tx, id int64) (Meeting, error) {
	rows, _ := tx.Query(ctx, "update meeting set problem = '' where tenant = $1 and id = $2 returning "+columns, o.tenant, id)
	m, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Meeting])
	if errors.Is(err, pgx.ErrNoRows) {
		return m, ErrNoMeeting
	} else if err != nil {
		return m, err
	}
	for part, err := range o.store.Reservations(ctx, tx, booking.Filter{Ref: fmt.Sprint(id), Statuses: confirmed}) {
		if err != nil {
			return m, err
		} else if _, err = o.store.Cancel(ctx, tx, part.ID, booking.AnyVersion); err != nil {
			return m, err
		}
	}
	return m, o.passOn(ctx, tx, m)
}

// EraseUser deletes a user's meetings, and their reservations with the history.
func (o *Office) EraseUser(ctx context.Context, user string) error {
	return o.locked(ctx, alone, func(tx pgx.Tx) (err error) {
		for erased := 1; erased > 0; {
			if erased, err = o.store.DeleteOwner(ctx, tx, user, 1000); err != nil {
				return err
			}
		}
		rows, _ := tx.Query(ctx, "delete from meeting where tenant = $1 and user_id = $2 returning "+columns, o.tenant, user)
		gone, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Meeting])
		for _, m := range gone {
			if err := o.passOn(ctx, tx, m); err != nil {
				return err
			}
		}
		return err
	})
}

// Agenda returns the meetings of a local day, with or without a problem.
func (o *Office) Agenda(ctx context.Context, date calendar.Date) ([]Meeting, error) {
	days, err := calendar.Rule{Zone: o.zone, First: date, Repeat: calendar.Daily, Count: 1, WholeDays: 1}.Ranges()
	if err != nil {
		return nil, err
	}
	rows, _ := o.db.Query(ctx, "select "+columns+` from meeting where tenant = $1 and starts_at < $3 and (ends_at > $2 or starts_at >= $2)
		order by starts_at, id`, o.tenant, days[0].Start(), days[0].End())
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Meeting])
}
