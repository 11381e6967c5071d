package booking

import (
	"context"
	"slices"
)

// A Notice tells of one version of a reservation. With schema.SetOutbox on, the statement
// that makes a version files its notice, so the two commit or roll back together.
type Notice struct {
	// Seq is unique, and the same if the notice comes again after a rollback. It has gaps,
	// and a late commit's notice can follow a higher one, so it is no place to resume from.
	Seq         int64       `json:"seq"`
	Entry       Entry       `json:"entry"`
	Reservation Reservation `json:"reservation"` // as it stood after that change
}

type wireNotice struct {
	wireEntry
	Seq         int64           `json:"seq"`
	Reservation wireReservation `json:"reservation"`
}

func (w wireNotice) notice() Notice {
	r, e := w.Reservation.reservation(), w.entry()
	e.Version, e.Rooms, e.Stock, e.Quantity, e.During = r.Version, slices.Clone(r.Rooms), r.Stock, r.Quantity, r.During
	return Notice{Seq: w.Seq, Entry: e, Reservation: r}
}

// Drain removes and returns up to limit of the oldest notices, of every tenant. If tx rolls
// back they come again, so what the application writes for them in tx happens exactly once.
//
// Any number of processes may drain at once, and none waits for another. A reservation's notices
// come in the order of its versions: while one is in another's open transaction, the later ones stay.
func (s Store) Drain(ctx context.Context, tx Querier, limit int) ([]Notice, error) {
	if err := checkPositive("limit", limit); err != nil {
		return nil, err
	}
	wires, err := call[[]wireNotice](ctx, s, tx, "drain", arg("p_limit", int64(limit)))
	if err != nil {
		return nil, err
	}
	return convert(wires, wireNotice.notice), nil
}
