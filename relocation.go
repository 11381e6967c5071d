package booking

import "context"

// A Relocation is one move of [Store.MoveAll].
type Relocation struct {
	ID      ID
	Version Version
	To      Change
}

// wireChange is the SQL type change.
type wireChange struct {
	ID       ID       `json:"id"`
	Version  Version  `json:"version,omitzero"`
	StartsAt *int64   `json:"starts_at,omitzero"`
	EndsAt   *int64   `json:"ends_at,omitzero"`
	Rooms    []string `json:"rooms,omitzero"` // empty, and not nil, for NoRooms
	Choice   wish     `json:"choice,omitzero"`
	Stock    string   `json:"stock,omitzero"`
	Quantity int      `json:"quantity,omitzero"`
}

// MoveAll is [Store.Move] for up to 1,000 different reservations, all or none. They
// may take each other's places, and no third caller can get in between. It returns
// them in the same order. A refusal is a [*RequestError] that says which move failed,
// apart from [ErrBusy].
//
// Moves that pick leave alone the rooms that the others name. They pick in order or,
// if that leaves one without a room, in a few other orders, as in [Store.BookAll].
//
// It has to give rooms up before it takes them, so on rare occasions it deadlocks
// with another call that takes several ranges of the same room. That is
// [ErrDeadlock], which [Retry] cures.
func (s Store) MoveAll(ctx context.Context, tx Querier, moves []Relocation) ([]Reservation, error) {
	if err := s.checkSet("moves", len(moves)); err != nil || len(moves) == 0 {
		return nil, err
	}
	var list jsonList
	seen := make(map[ID]bool, len(moves))
	for i, m := range moves {
		w, err := s.checkMove(m)
		if seen[m.ID] {
			err = invalid("ID", "is that of an earlier move")
		}
		if err != nil {
			return nil, &RequestError{Index: i, Err: err}
		}
		seen[m.ID] = true
		if err := list.add("moves", toJSON(w)); err != nil {
			return nil, err
		}
	}
	return toReservations(write[[]wireReservation](ctx, s, tx, "move_all", list.arg("p_moves")))
}
