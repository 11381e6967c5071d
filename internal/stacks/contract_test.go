package stacks

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/booking/booking"
	"github.com/booking/booking/ical"
	. "github.com/booking/booking/internal/suite/fixture"
)

const callers = 8

// failOnRequest raises the error that a booking's title names: at once, or as it commits.
const failOnRequest = `
	create function fail() returns trigger language plpgsql as $$ begin raise using errcode = right(new.title, 5); end $$;
	create trigger fail before insert on booking.reservation for each row when (new.title like 'fail at once%') execute function fail();
	create constraint trigger fail_late after insert on booking.reservation initially deferred
		for each row when (new.title like 'fail at commit%') execute function fail()`

// A cell is one handle of one stack, on one route to the server. It has a tenant of its own, and the fixture's pool shows what is stored.
type cell struct {
	*Fixture
	run           func(work) error
	inTransaction bool
	hidesErrors   bool // of statements that it cannot prepare in a transaction
}

func (c cell) keepsTheContract() {
	c.Empty(c.concurrentCalls(0, 6*callers))
	c.aRefusalChangesNothing()
	c.errorsAreTyped()
	c.onlyATransactionLocks()
	c.aLostReplyNeverBooksTwice()
}

// failsLoudly requires that some calls fail, that each of those names the cure, and that none does any harm.
func (c cell) failsLoudly(cure string) {
	var failures []error
	for round := 0; failures == nil; round++ {
		c.Less(round, 20, "the manual says that calls fail here")
		failures = c.concurrentCalls(round, 200)
	}
	for _, err := range failures {
		c.ErrorContains(err, cure)
		c.NotErrorIs(err, booking.ErrCommitUnknown)
	}
}

// concurrentCalls makes a call for each of n holds. It requires that each does what it names or else nothing, and returns the errors.
// Confirm and Cancel have parameters of the same types, and so have ExtendHold and Split. Move's fit neither pair.
func (c cell) concurrentCalls(round, n int) (failures []error) {
	type DB = booking.Querier
	kinds := []struct {
		event booking.Event
		call  func(DB, booking.ID) (booking.Reservation, error)
	}{
		{booking.EventConfirmed, func(db DB, id booking.ID) (booking.Reservation, error) { return c.S.Confirm(c.Ctx, db, id, 1) }},
		{booking.EventCancelled, func(db DB, id booking.ID) (booking.Reservation, error) { return c.S.Cancel(c.Ctx, db, id, 1) }},
		{booking.EventExtended, func(db DB, id booking.ID) (booking.Reservation, error) {
			return c.S.ExtendHold(c.Ctx, db, id, 1, time.Hour)
		}},
		{booking.EventMoved, func(db DB, id booking.ID) (booking.Reservation, error) {
			return c.S.Move(c.Ctx, db, id, 1, booking.Change{During: Hours(12, 13)})
		}},
		{booking.EventSplit, func(db DB, id booking.ID) (booking.Reservation, error) {
			first, _, err := c.S.Split(c.Ctx, db, id, 1, At(10.5))
			return first, err
		}},
	}
	var requests []booking.Request
	for _, room := range Numbered(fmt.Sprint(round, "/"), n) {
		requests = append(requests, Asking(room, 10, 11))
	}
	holds, outcomes := c.Order(requests...), make([]Outcome, n)
	var running sync.WaitGroup
	for caller := range callers {
		running.Go(func() {
			for i := caller; i < n; i += callers {
				outcomes[i].Err = c.run(func(db booking.Querier) (err error) {
					outcomes[i].Reservation, err = kinds[i%len(kinds)].call(db, holds[i])
					return err
				})
			}
		})
	}
	running.Wait()

	for i, o := range outcomes {
		kind, events := kinds[i%len(kinds)], []booking.Event{booking.EventHeld}
		if o.Err != nil {
			failures = append(failures, o.Err)
		} else {
			events = append(events, kind.event)
			c.Equal(c.Get(holds[i]), o.Reservation)
		}
		c.Equal(events, c.Events(holds[i]), o.Err)
	}
	return failures
}

func (c cell) stored(room string) int { return len(c.List(booking.Filter{Room: room})) }

func (c cell) aRefusalChangesNothing() {
	taken, undo := c.Book("taken", 10, 11), errors.New("undo")
	for _, ending := range []error{nil, undo} {
		room := fmt.Sprint("free ", ending)
		c.Equal(ending, c.run(func(db booking.Querier) error {
			c.Equal(taken.ID, c.Conflict(Failure(c.Linking(10, 11, room, "taken")(db))).With)
			c.Must(c.Booking(room, 10, 11)(db))
			return ending
		}))
		c.Equal(ending == nil || !c.inTransaction, c.stored(room) == 1, "a rollback takes the booking back")
	}
}

func (c cell) errorsAreTyped() {
	book := func(s booking.Store, title string) error {
		return c.run(func(db booking.Querier) error {
			return Failure(s.Book(c.Ctx, db, "failed", Hours(10, 11), booking.Details{Title: title}))
		})
	}
	unmigrated := book(booking.Store{Schema: "missing"}, "")
	if c.hidesErrors && c.inTransaction {
		c.ErrorContains(unmigrated, "migrate")
	} else {
		c.ErrorIs(unmigrated, booking.ErrNotMigrated)
	}
	c.ErrorIs(book(c.S, "fail at once with 40P01"), booking.ErrDeadlock)
	c.ErrorIs(book(c.S, "fail at once with 40001"), booking.ErrSerialization)

	// Outside a transaction, this error comes after the reply that has the reservation.
	late := book(c.S, "fail at commit with 40001")
	c.True(booking.Retryable(late), late)
	for _, err := range []error{unmigrated, late, book(c.S, "fail at once with 57014"), book(c.S, "fail at once with 42883")} {
		c.Error(err)
		c.NotErrorIs(err, booking.ErrCommitUnknown)
	}
	c.Zero(c.stored("failed"))
}

func (c cell) onlyATransactionLocks() {
	x := c.Book("locked", 10, 11)
	c.NoError(c.run(func(db booking.Querier) error {
		for _, err := range []error{
			Failure(c.S.Drain(c.Ctx, db, 1)), Failure(c.S.Lock(c.Ctx, db, []booking.ID{x.ID})),
			Failure(ical.Sync(c.Ctx, db, c.S, ical.Source{Name: "site", Room: "synced"}, Hours(0, 24), []ical.Event{{Ref: "a", During: Hours(10, 11)}})),
		} {
			if c.inTransaction {
				c.NoError(err)
			} else {
				c.Invalid("tx", err)
			}
		}
		return nil
	}))
}

func (c cell) aLostReplyNeverBooksTwice() {
	c.DefineStock(100)
	for _, cut := range cuts {
		err := c.run(func(db booking.Querier) error {
			return Failure(c.S.BookStock(c.Ctx, db, "S", 1, Hours(10, 11), booking.Details{Owner: cut.request()}))
		})
		sales := c.List(booking.Filter{Owner: cut.request()})
		if c.inTransaction {
			c.Error(err, cut)
			c.NotErrorIs(err, booking.ErrCommitUnknown, cut)
			c.Empty(sales, cut)
			continue
		}
		c.Len(sales, 1, cut)
		if err != nil || cut != beforeItsEnd { // by then the commit is known
			c.ErrorIs(err, booking.ErrCommitUnknown, cut)
		}
	}
}
