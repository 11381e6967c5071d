package classes

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

// Play books a court.
func (c *Club) Play(ctx context.Context, member string, court int, during booking.Range) (id booking.ID, err error) {
	err = c.forMember(ctx, member, func(tx pgx.Tx) error {
		game, err := c.store.Book(ctx, tx, fmt.Sprint("court/", court), during, booking.Details{Owner: member})
		if id = game.ID; err != nil {
			return err
		} else if during.Start().Before(c.now()) {
			return ErrBegun
		}
		return c.withinQuota(ctx, tx, member, during.Start())
	})
	return id, err
}

// withGame gives fn a game of the member's that is not over.
func (c *Club) withGame(ctx context.Context, member string, id booking.ID, fn func(pgx.Tx, booking.Reservation) error) error {
	return c.forMember(ctx, member, func(tx pgx.Tx) error {
		game, err := c.store.Get(ctx, tx, id)
		if err != nil && !errors.Is(err, booking.ErrNotFound) {
			return err
		} else if game.Owner != member || game.Stock != "" || game.Status != booking.Confirmed || !game.During.End().After(c.now()) {
			return ErrNoGame
		}
		return fn(tx, game)
	})
}

// MoveGame gives a game that has not begun another court or time.
func (c *Club) MoveGame(ctx context.Context, member string, id booking.ID, court int, during booking.Range) error {
	return c.withGame(ctx, member, id, func(tx pgx.Tx, game booking.Reservation) error {
		if game.During.Start().Before(c.now()) || during.Start().Before(c.now()) {
			return ErrBegun
		} else if _, err := c.store.Move(ctx, tx, id, game.Version, booking.Change{Rooms: []string{fmt.Sprint("court/", court)}, During: during}); err != nil {
			return err
		}
		return c.withinQuota(ctx, tx, member, during.Start())
	})
}

// EndGame frees a game's court from now on. If the game has begun, it still counts towards the quota.
func (c *Club) EndGame(ctx context.Context, member string, id booking.ID) error {
	return c.withGame(ctx, member, id, func(tx pgx.Tx, rest booking.Reservation) (err error) {
		if now := c.now(); rest.During.Start().Before(now) {
			if _, rest, err = c.store.Split(ctx, tx, id, rest.Version, now); err != nil {
				return err
			}
		}
		_, err = c.store.Cancel(ctx, tx, rest.ID, rest.Version)
		return err
	})
}
