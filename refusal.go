package booking

import (
	"encoding/json"
	"fmt"
	"time"
)

// refusal turns a reason and facts from the SQL function refusal into an error.
func refusal(reason string, facts json.RawMessage) error {
	switch reason {
	case "already_booked":
		return decodeRefusal(facts, func(c wireConflict) error { return c.conflict() })
	case "clashes":
		return decodeRefusal(facts, func(cs []wireClash) error { return &SeriesError{Clashes: convert(cs, wireClash.clash)} })
	case "member":
		return decodeRefusal(facts, func(m wireMember) error {
			return &RequestError{Index: m.Index, Err: refusal(m.Reply.Refused, m.Reply.Facts)}
		})
	}
	return decodeRefusal(facts, func(f wireFacts) error {
		err := f.toError(reason)
		if f.At != nil {
			f.Stock = "" // a SoldOutError names it
		}
		return f.name(err)
	})
}

// wireMember is the request or move because of which a set is refused.
type wireMember struct {
	Index int             `json:"index"`
	Reply reply[struct{}] `json:"reply"`
}

// soldOutBySet is the reason when earlier requests of the same set have taken what was free.
const soldOutBySet = "sold_out_by_set"

// wireFacts are the facts of every refusal that is not about a blocker.
type wireFacts struct {
	subject
	Current   Version      `json:"current"`
	Field     string       `json:"field"`
	Reason    string       `json:"reason"`
	Booked    int          `json:"booked"`
	At        *wireInstant `json:"at"`
	Allotment bool         `json:"allotment"`
}

func (f wireFacts) toError(reason string) error {
	switch reason {
	case "stale_version":
		return &StaleError{Current: f.Current}
	case "invalid":
		return invalid(f.Field, f.Reason)
	case "sold_out", soldOutBySet:
		return f.soldOut()
	case "below_booked":
		return belowBookedError{SoldOutError{Stock: f.Stock, At: f.At.time()}, f.Booked}
	case "unknown_stock":
		return ErrUnknownStock
	case "busy":
		return ErrBusy
	case "not_found":
		return ErrNotFound
	case "unknown_pool":
		return ErrUnknownPool
	case "hold_expired":
		return ErrHoldExpired
	case "not_held":
		return ErrNotHeld
	case "cancelled":
		return ErrCancelled
	case "key_reused":
		return ErrKeyReused
	}
	return fmt.Errorf("booking: refused: %s", reason)
}

// soldOut has no instant to give for a choice.
func (f wireFacts) soldOut() error {
	if f.At == nil {
		return ErrSoldOut
	}
	return &SoldOutError{Stock: f.Stock, At: f.At.time(), Allotment: f.Allotment}
}

// A belowBookedError is a SoldOutError in DefineStock's words.
type belowBookedError struct {
	full   SoldOutError
	booked int
}

func (e belowBookedError) Error() string {
	return fmt.Sprintf("%v: the capacity cannot go below the %d booked at %s (stock %q)", ErrSoldOut, e.booked, e.full.At.Format(time.RFC3339Nano), e.full.Stock)
}

func (e belowBookedError) Unwrap() error { return &e.full }

// A subject is the reservation, series, pool or stock that a refusal is about.
type subject struct {
	ID     *ID      `json:"id"`
	Series SeriesID `json:"series"`
	Pool   string   `json:"pool"`
	Stock  string   `json:"stock"`
}

func (s subject) name(err error) error {
	if s.ID != nil {
		err = fmt.Errorf("%w (reservation %d)", err, *s.ID)
	}
	if s.Series != 0 {
		err = fmt.Errorf("%w (series %d)", err, s.Series)
	}
	if s.Pool != "" {
		err = fmt.Errorf("%w (pool %q)", err, s.Pool)
	}
	if s.Stock != "" {
		err = fmt.Errorf("%w (stock %q)", err, s.Stock)
	}
	return err
}

func decodeRefusal[Facts any](data json.RawMessage, toError func(Facts) error) error {
	var facts Facts
	if err := json.Unmarshal(data, &facts); err != nil {
		return unreadable(err)
	}
	return toError(facts)
}

func unreadable(err error) error { return fmt.Errorf("booking: unreadable reply: %w", err) }
