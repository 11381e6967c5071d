package classes

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

// DefineStudio says how many places a studio has, and gives any new ones to those who are waiting.
// A studio is a room, which a class books, and a stock of the same name, which its members book.
func (c *Club) DefineStudio(ctx context.Context, studio string, places int) error {
	if err := c.store.DefineStock(ctx, c.db, studio, places); err != nil {
		return err
	}
	for class, err := range c.store.Reservations(ctx, c.db, booking.Filter{Room: studio, Within: booking.MustRange(c.now(), c.now().AddDate(100, 0, 0)), Statuses: confirmed}) {
		if err == nil {
			err = c.withClasses(ctx, "staff", []booking.ID{class.ID}, func(tx pgx.Tx, _ []booking.Reservation) error { return c.serve(ctx, tx, class) })
		}
		if err != nil && !errors.Is(err, ErrBegun) {
			return err
		}
	}
	return nil
}

// Schedule adds a class, and returns its ID.
func (c *Club) Schedule(ctx context.Context, title, studio string, during booking.Range) (booking.ID, error) {
	if _, err := c.store.GetStock(ctx, c.db, studio); err != nil {
		return 0, err
	}
	class, err := c.store.Book(ctx, c.db, studio, during, booking.Details{Title: title})
	return class.ID, err
}

// withClasses is forMember with some classes that have not begun. It locks them, so fn has their lists to itself.
func (c *Club) withClasses(ctx context.Context, member string, ids []booking.ID, fn func(pgx.Tx, []booking.Reservation) error) error {
	return c.forMember(ctx, member, func(tx pgx.Tx) error {
		classes, err := c.store.Lock(ctx, tx, ids)
		if err != nil {
			return err
		}
		for _, class := range classes {
			if class.Owner != "" || class.Status != booking.Confirmed {
				return ErrNoClass
			} else if !class.During.Start().After(c.now()) {
				return ErrBegun
			}
		}
		return fn(tx, classes)
	})
}

// Join puts a party at the end of a class's list, and reports whether it has got in at once. So nobody gets ahead of those who are waiting.
func (c *Club) Join(ctx context.Context, member string, class booking.ID, party int) (in bool, err error) {
	err = c.withClasses(ctx, member, []booking.ID{class}, func(tx pgx.Tx, classes []booking.Reservation) (err error) {
		in, err = c.join(ctx, tx, member, classes[0], party)
		return err
	})
	return in, err
}

// Leave gives up a party's places, or its turn on the list.
func (c *Club) Leave(ctx context.Context, member string, class booking.ID) error {
	return c.withClasses(ctx, member, []booking.ID{class}, func(tx pgx.Tx, classes []booking.Reservation) error {
		_, err := c.leave(ctx, tx, member, classes[0])
		return err
	})
}

// Switch takes a party from one class to another. If it cannot get in at once, it keeps what it has.
func (c *Club) Switch(ctx context.Context, member string, from, to booking.ID) error {
	return c.withClasses(ctx, member, []booking.ID{from, to}, func(tx pgx.Tx, classes []booking.Reservation) error {
		party, err := c.leave(ctx, tx, member, classes[0])
		if err != nil {
			return err
		} else if in, err := c.join(ctx, tx, member, classes[1], party); err != nil || in {
			return err
		}
		return ErrFull
	})
}

// placesOf returns a member's reservation in a class, if there is one. Its Ref is the class's ID.
func (c *Club) placesOf(ctx context.Context, tx pgx.Tx, member string, class booking.Reservation) ([]booking.Reservation, error) {
	page, err := c.store.List(ctx, tx, booking.Filter{Owner: member, Ref: fmt.Sprint(class.ID), Statuses: confirmed})
	return page.Reservations, err
}

func (c *Club) join(ctx context.Context, tx pgx.Tx, member string, class booking.Reservation, party int) (in bool, err error) {
	if party < 1 {
		return false, &booking.InvalidError{Field: "party", Reason: "is less than 1"}
	} else if size, err := c.store.GetStock(ctx, tx, class.Rooms[0]); err != nil {
		return false, err
	} else if party > size {
		return false, ErrTooLarge
	}
	places, err := c.placesOf(ctx, tx, member, class)
	if err != nil {
		return false, err
	}
	added, err := tx.Exec(ctx, "insert into waiting (tenant, class, starts_at, member, party) values ($1, $2, $3, $4, $5) on conflict do nothing",
		c.tenant, class.ID, class.During.Start(), member, party)
	if err != nil {
		return false, err
	} else if added.RowsAffected() == 0 || len(places) > 0 {
		return false, ErrJoined
	} else if err := c.serve(ctx, tx, class); err != nil {
		return false, err
	} else if err := c.withinQuota(ctx, tx, member, class.During.Start()); err != nil {
		return false, err
	}
	places, err = c.placesOf(ctx, tx, member, class)
	return len(places) > 0, err
}

func (c *Club) leave(ctx context.Context, tx pgx.Tx, member string, class booking.Reservation) (party int, err error) {
	places, err := c.placesOf(ctx, tx, member, class)
	if err != nil {
		return 0, err
	} else if len(places) > 0 {
		party = places[0].Quantity
		_, err = c.store.Cancel(ctx, tx, places[0].ID, places[0].Version)
	} else {
		err = tx.QueryRow(ctx, "delete from waiting where tenant = $1 and class = $2 and member = $3 returning party", c.tenant, class.ID, member).Scan(&party)
	}
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, ErrNoPlace
	} else if err != nil {
		return 0, err
	}
	return party, c.serve(ctx, tx, class)
}

// serve books parties from the front of a class's list, until one does not fit. It passes over any that the studio has become too small for.
func (c *Club) serve(ctx context.Context, tx pgx.Tx, class booking.Reservation) error {
	type waiter struct {
		Member string
		Party  int
	}
	size, err := c.store.GetStock(ctx, tx, class.Rooms[0])
	if err != nil {
		return err
	}
	rows, _ := tx.Query(ctx, "select member, party from waiting where tenant = $1 and class = $2 and party <= $3 order by turn", c.tenant, class.ID, size)
	list, err := pgx.CollectRows(rows, pgx.RowToStructByPos[waiter])
	if err != nil {
		return err
	}
	for _, w := range list {
		_, err := c.store.BookStock(ctx, tx, class.Rooms[0], w.Party, class.During, booking.Details{Title: class.Title, Owner: w.Member, Ref: fmt.Sprint(class.ID)})
		if errors.Is(err, booking.ErrSoldOut) {
			break
		} else if err != nil {
			return err
		} else if _, err = tx.Exec(ctx, "delete from waiting where tenant = $1 and class = $2 and member = $3", c.tenant, class.ID, w.Member); err != nil {
			return err
		}
	}
	return nil
}
