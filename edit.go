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

type editArgs struct {
	Title    *string `json:"title"`
	Owner    *string `json:"owner"`
	Metadata *string `json:"metadata"`
}

func (e Edits) wire() (editArgs, error) {
	args := editArgs{Title: e.Title, Owner: e.Owner}
	var titleErr, ownerErr, metadataErr error
	if e.Title != nil {
		titleErr = checkText("Title", *e.Title, maxTitleBytes)
	}
	if e.Owner != nil {
		ownerErr = checkText("Owner", *e.Owner, maxNameBytes)
	}
	if e.Metadata != nil {
		args.Metadata = new(string)
		*args.Metadata, metadataErr = metadataText(e.Metadata)
	}
	if args == (editArgs{}) {
		return args, invalid("Edits", "sets none of Title, Owner and Metadata")
	}
	return args, cmp.Or(titleErr, ownerErr, metadataErr)
}

// Edit changes a reservation's title, owner or metadata, and leaves its rooms
// and time alone. It works in any status, so that personal data can be erased;
// history keeps none of the three.
func (s Store) Edit(ctx context.Context, tx Querier, id ID, v Version, e Edits) (Reservation, error) {
	args, err := e.wire()
	if err != nil {
		return Reservation{}, err
	}
	return one(change[wireReservation](ctx, s, tx, "edit", id, v, args))
}
