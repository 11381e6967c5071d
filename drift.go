package booking

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/booking/booking/internal/sqlname"
)

// DriftQuery counts drift in the default schema, for a monitor that speaks only
// SQL. Drift is a row for a room or a stock that disagrees with its reservation, or a
// reservation that has neither. Only an edit by hand causes it, so the count should be 0.
const DriftQuery = "select count(*) from booking.drift"

// DriftQuery returns [DriftQuery] for the Store's schema.
func (s Store) DriftQuery() string {
	return "select count(*) from " + sqlname.Identifier(s.Schema) + ".drift"
}

// CheckDrift returns the count of [DriftQuery]. It covers every tenant, and
// reads the whole of the tables.
func (s Store) CheckDrift(ctx context.Context, tx Querier) (int, error) {
	return call[int](ctx, s, tx, "count_drift")
}

// A Repair is the outcome of [Store.RepairDrift] for one reservation.
type Repair struct {
	Tenant string
	ID     ID

	// Err is nil if the reservation was repaired. It is a *ConflictError if the
	// time has been taken, ErrSoldOut if its stock has too little, and ErrInvalid
	// if no row says which rooms it had.
	Err error
}

type wireRepair struct {
	Tenant string `json:"tenant"`
	Reply  reply[struct {
		Repaired []ID              `json:"repaired"`
		Stuck    map[ID]*wireStuck `json:"stuck"`
	}] `json:"reply"`
}

// wireStuck is a blocker in a room, or else a refusal from a stock.
type wireStuck struct {
	wireConflict
	reply[struct{}]
}

func (w *wireStuck) cause() error {
	switch {
	case w == nil:
		return invalid("reservation", "has no rooms")
	case w.Refused != "":
		return refusal(w.Refused, w.Facts)
	}
	return w.conflict()
}

// RepairDrift rewrites drifted rows from their reservations, in every
// tenant, and returns an entry for each reservation that had drifted. A repair
// is a change like any other, with a new version. A reservation that cannot be
// repaired is left as it is, for the caller to move or cancel.
//
// Each tenant is repaired whole or not at all. If one gives [ErrBusy], the
// entries of the others are returned with that error.
func (s Store) RepairDrift(ctx context.Context, tx Querier) ([]Repair, error) {
	tenants, err := call[[]wireRepair](ctx, s, tx, "repair_drift", s.storeArg())
	var repairs []Repair
	for _, t := range tenants {
		outcome, refused := t.Reply.result()
		err = cmp.Or(err, refused)
		for _, id := range outcome.Repaired {
			repairs = append(repairs, Repair{Tenant: t.Tenant, ID: id})
		}
		for _, id := range slices.Sorted(maps.Keys(outcome.Stuck)) {
			repairs = append(repairs, Repair{Tenant: t.Tenant, ID: id, Err: outcome.Stuck[id].cause()})
		}
	}
	return repairs, err
}
