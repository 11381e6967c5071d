package recipes

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/testdb"
	"github.com/booking/booking/schema"
)

// An application has a table of meetings, which it used to check before each insert. Some of them overlap.
const meetingsTable = `
	create table meeting (
		id bigint generated always as identity primary key, user_id text not null, room text not null,
		starts_at timestamptz not null, ends_at timestamptz not null, created_at timestamptz not null default now())`

// Each meeting gets a reservation, or else a note for a person to act on. The key has no "on delete" clause, so Purge passes over
// what it refers to. The index serves the join, and the check that the server makes when a reservation is deleted.
const meetingsReferToReservations = `
	alter table meeting add reservation_id bigint references booking.reservation (id), add problem text;
	create unique index on meeting (reservation_id)`

// migrate stands for the application's migration tool. The library's versions are pinned, so that this step never changes.
func migrate(ctx context.Context, db booking.Beginner) error {
	library, err := schema.SQL("", 1, 5)
	for _, step := range []string{meetingsTable, library, meetingsReferToReservations} {
		if err == nil {
			err = booking.Retry(ctx, db, func(tx pgx.Tx) error { return errorOf(tx.Exec(ctx, step)) })
		}
	}
	return err
}

type meeting struct {
	ID                          int64
	UserID, Room                string
	StartsAt, EndsAt, CreatedAt time.Time
}

// importMeetings books up to 1,000 meetings that have not been dealt with, and returns how many it has looked at. Of two that overlap, the one
// that was booked first wins. Each is marked in the same transaction, so the import can be stopped, repeated, or run twice at once.
func importMeetings(ctx context.Context, tx pgx.Tx, store booking.Store) (int, error) {
	rows, _ := tx.Query(ctx, `select id, user_id, room, starts_at, ends_at, created_at from meeting
		where reservation_id is null and problem is null order by created_at, id limit 1000 for no key update`)
	meetings, err := pgx.CollectRows(rows, pgx.RowToStructByPos[meeting])
	if err != nil {
		return 0, err
	}
	requests := make([]booking.Request, len(meetings))
	for i, m := range meetings {
		during, _ := booking.NewRange(m.StartsAt, m.EndsAt) // a bad one is the zero Range, which BookEach refuses
		requests[i] = booking.Request{
			Rooms: []string{m.Room}, During: during, CreatedAt: m.CreatedAt, Details: booking.Details{Owner: m.UserID, Ref: fmt.Sprint(m.ID)},
		}
	}
	results, err := store.BookEach(ctx, tx, requests)
	if err != nil {
		return 0, err
	}
	marks := &pgx.Batch{}
	for i, result := range results {
		var conflict *booking.ConflictError
		switch {
		case result.Err == nil:
			marks.Queue("update meeting set reservation_id = $2 where id = $1", meetings[i].ID, result.Reservation.ID)
		case errors.As(result.Err, &conflict):
			marks.Queue(`update meeting set problem = concat('overlaps meeting ', (select id from meeting where reservation_id = $2)) where id = $1`,
				meetings[i].ID, conflict.With)
		case errors.Is(result.Err, booking.ErrInvalid):
			marks.Queue("update meeting set problem = $2 where id = $1", meetings[i].ID, result.Err.Error())
		default:
			return 0, result.Err
		}
	}
	return len(meetings), tx.SendBatch(ctx, marks).Close()
}

// untilDone repeats a job that works in batches, each in a transaction of its own, until it finds nothing to do.
func untilDone(ctx context.Context, db booking.Beginner, job func(pgx.Tx) (int, error)) (err error) {
	for n := 1; n > 0 && err == nil; {
		err = booking.Retry(ctx, db, func(tx pgx.Tx) (err error) {
			n, err = job(tx)
			return err
		})
	}
	return err
}

const meetingsByReservation = `
	select m.id from meeting m join booking.reservation_view r on r.id = m.reservation_id
	where r.id = any ($1) and r.live order by r.starts_at, r.id`

// agenda returns the meetings of a day. No index serves a search of the view by time, so Reservations finds the reservations, and the join goes by their IDs.
func agenda(ctx context.Context, tx pgx.Tx, store booking.Store, day booking.Range) ([]int64, error) {
	var ids []booking.ID
	for r, err := range store.Reservations(ctx, tx, booking.Filter{Within: day}) {
		if err != nil {
			return nil, err
		}
		ids = append(ids, r.ID)
	}
	rows, _ := tx.Query(ctx, meetingsByReservation, ids)
	return pgx.CollectRows(rows, pgx.RowTo[int64])
}

// eraseUser deletes the application's rows first, as they refer to the reservations. Close the user's account before this.
func eraseUser(ctx context.Context, db booking.Beginner, store booking.Store, user string) error {
	return untilDone(ctx, db, func(tx pgx.Tx) (int, error) {
		if _, err := tx.Exec(ctx, "delete from meeting where user_id = $1", user); err != nil {
			return 0, err
		}
		return store.DeleteOwner(ctx, tx, user, 1000)
	})
}

func Example_adoption() {
	ctx := context.Background()
	db, cleanup := testdb.EmptyExamplePool()
	defer cleanup()
	var store booking.Store
	check(migrate(ctx, db))
	check(errorOf(db.Exec(ctx, `insert into meeting (user_id, room, starts_at, ends_at) values
		('user/1', 'A', '2027-06-07 10:00Z', '2027-06-07 12:00Z'), ('user/2', 'A', '2027-06-07 11:00Z', '2027-06-07 13:00Z'),
		('user/2', 'B', '2027-06-07 09:00Z', '2027-06-07 10:00Z'), ('user/2', 'B', '2027-06-07 15:00Z', '2027-06-07 14:00Z')`)))
	showAgenda := func() {
		check(booking.Retry(ctx, db, func(tx pgx.Tx) error {
			meetings, err := agenda(ctx, tx, store, hours(0, 24))
			fmt.Println("meetings on Monday:", meetings)
			return err
		}))
	}

	check(untilDone(ctx, db, func(tx pgx.Tx) (int, error) { return importMeetings(ctx, tx, store) }))
	rows, _ := db.Query(ctx, "select format('meeting %s: %s', id, problem) from meeting where problem is not null order by id")
	problems, err := pgx.CollectRows(rows, pgx.RowTo[string])
	check(err)
	for _, problem := range problems {
		fmt.Println(problem)
	}
	showAgenda()
	check(eraseUser(ctx, db, store, "user/1"))
	showAgenda()
	// Output:
	// meeting 2: overlaps meeting 1
	// meeting 4: booking: invalid input: During is the zero Range
	// meetings on Monday: [3 1]
	// meetings on Monday: [3]
}
