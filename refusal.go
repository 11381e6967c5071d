package booking

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/booking/booking/internal/wire"
)

// refusal turns a reason and facts from the SQL function refusal into an error.
func refusal(reason string, facts json.RawMessage) error {
	switch reason {
	case "already_booked":
		return decodeRefusal(facts, func(c wire.Conflict) error { return toConflict(c) })
	case "clashes":
		return decodeRefusal(facts, func(cs []wire.Clash) error { return &SeriesError{Clashes: convert(cs, toClash)} })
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

// wireMember is the request or move that caused a whole set to be refused.
type wireMember struct {
	Index int             `json:"index"`
	Reply reply[struct{}] `json:"reply"`
}

// soldOutBySet is the reason when earlier requests of the same set have taken what was free.
const soldOutBySet = "sold_out_by_set"

// wireFacts are the facts of every refusal that is not about a blocker.
type wireFacts struct {
	subject
	Current   Version       `json:"current"`
	Field     string        `json:"field"`
	Reason    string        `json:"reason"`
	Booked    int           `json:"booked"`
	At        *wire.Instant `json:"at"`
	Allotment bool          `json:"allotment"`
}

// toError makes the errors that carry facts. Any other reason is the [Code] of its error.
func (f wireFacts) toError(reason string) error {
	switch reason {
	case "stale_version":
		return &StaleError{Current: f.Current}
	case "invalid":
		return invalid(f.Field, f.Reason)
	case "sold_out", soldOutBySet:
		return f.soldOut()
	case "below_booked":
		return belowBookedError{SoldOutError{Stock: f.Stock, At: f.At.Time()}, f.Booked}
	}
	for _, known := range codes {
		if known.code == reason {
			return known.err
		}
	}
	return fmt.Errorf("booking: refused: %s", reason)
}

// soldOut returns a SoldOutError for a stock, and plain ErrSoldOut for a choice, whose refusal names no instant.
func (f wireFacts) soldOut() error {
	if f.At == nil {
		return ErrSoldOut
	}
	return &SoldOutError{Stock: f.Stock, At: f.At.Time(), Allotment: f.Allotment}
}

// A belowBookedError is a SoldOutError with a message that suits DefineStock.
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
		return fmt.Errorf("booking: unreadable reply: %w", err)
	}
	return toError(facts)
}

func toConflict(w wire.Conflict) *ConflictError {
	return &ConflictError{Room: w.Room, During: toRange(w.During), With: ID(w.With)}
}

func toClash(w wire.Clash) Clash {
	return Clash{Date: toRange(w.Date), Conflict: *toConflict(w.Conflict)}
}
