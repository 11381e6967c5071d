package booking

import "errors"

// The first match wins, as an unknown commit wraps the error that caused the doubt.
var codes = []struct {
	err  error
	code string
}{
	{ErrCommitUnknown, "commit_unknown"},
	{ErrAlreadyBooked, "already_booked"},
	{ErrSoldOut, "sold_out"},
	{ErrBusy, "busy"},
	{ErrStaleVersion, "stale_version"},
	{ErrNotFound, "not_found"},
	{ErrUnknownPool, "unknown_pool"},
	{ErrUnknownStock, "unknown_stock"},
	{ErrHoldExpired, "hold_expired"},
	{ErrNotHeld, "not_held"},
	{ErrCancelled, "cancelled"},
	{ErrKeyReused, "key_reused"},
	{ErrNotLinkable, "not_linkable"},
	{ErrInvalid, "invalid"},
	{ErrDeadlock, "deadlock"},
	{ErrSerialization, "serialization"},
	{ErrNotMigrated, "not_migrated"},
}

// Code returns a name for err that never changes, for logs, metrics and HTTP replies. It is
// that of the Err variable that err matches, in snake case: "already_booked" for
// [ErrAlreadyBooked]. It is empty for nil, and for any other error, such as a lost connection.
func Code(err error) string {
	for _, known := range codes {
		if errors.Is(err, known.err) {
			return known.code
		}
	}
	return ""
}
