package booking

import (
	"cmp"
	"context"
	"encoding/json"
)

// Edits are new descriptions for a reservation. A nil field keeps what is there,
// and at least one must be set.
type Edits struct {
	Title    *string
	Owner    *string
	Metadata json.RawMessage // replaces the whole; JSON null removes it
}

// args checks e.
func (e Edits) args() ([]argument, error) {
	if e.Title == nil && e.Owner == nil && e.Metadata == nil {
		return nil, invalid("Edits", "sets none of Title, Owner and Metadata")
	}
	var metadata *string
	var titleErr, ownerErr, metadataErr error
	if e.Title != nil {
		titleErr = checkText("Title", *e.Title, maxTitleBytes)
	}
	if e.Owner != nil {
		ownerErr = checkText("Owner", *e.Owner, maxNameBytes)
	}
	if e.Metadata != nil {
		metadata = new(string)
		*metadata, metadataErr = metadataText(e.Metadata)
	}
	args := []argument{arg("p_title", e.Title), arg("p_owner", e.Owner), arg("p_metadata", metadata)}
	return args, cmp.Or(titleErr, ownerErr, metadataErr)
}

// Edit changes a reservation's title, owner or metadata, and leaves its rooms
// and time alone. It works in any status, so that personal data can be erased;
// history keeps none of the three.
func (s Store) Edit(ctx context.Context, tx Querier, id ID, v Version, e Edits) (Reservation, error) {
	args, err := e.args()
	if err != nil {
		return Reservation{}, err
	}
	return toReservation(change[wireReservation](ctx, s, tx, "edit", id, v, args...))
}
