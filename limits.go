package booking

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/booking/booking/internal/querier"
	"github.com/booking/booking/internal/wire"
)

// Input is checked here, before it reaches the server, where an error would
// abort the caller's transaction. The package documentation lists these limits.
const (
	maxNameBytes     = 200 // a room, pool, stock, tenant, owner or actor
	maxKeyBytes      = 255
	maxRefBytes      = 1000
	maxTitleBytes    = 1000
	maxReasonBytes   = 1000
	maxMetadataBytes = 64 << 10
	maxMetadataDepth = 100
	maxRooms         = 100 // in a reservation
	maxCapacity      = 1_000_000
	maxPoolRooms     = 10_000
	maxGroups        = 10_000
	maxBatch         = 1000     // a page, a series, a set, a list in a Report
	maxSetBytes      = 32 << 20 // as JSON
)

var (
	firstInstant = time.Time{}.Add(time.Microsecond)
	lastInstant  = time.Date(9999, 12, 31, 23, 59, 59, 999_999_999, time.UTC)
)

func checkInstant(field string, t time.Time) error {
	switch {
	case t.IsZero():
		return invalid(field, "is the zero time")
	case t.Before(firstInstant) || t.After(lastInstant):
		return invalid(field, "is outside the years 1 to 9999")
	}
	return nil
}

func checkRange(field string, r Range) error {
	if r.IsZero() {
		return invalid(field, "is the zero Range")
	}
	return nil
}

func checkNotNegative(field string, d time.Duration) error {
	if d < 0 {
		return invalid(field, "is negative")
	}
	return nil
}

func checkPositive[N ~int | ~int64](field string, n N) error {
	if n <= 0 {
		return invalid(field, "must be above 0")
	}
	return nil
}

// checkTransaction refuses all but a known transaction. harm says what would go wrong without one.
func checkTransaction(tx Querier, harm string) error {
	if !querier.InTransaction(tx) {
		return invalid("tx", "is not known to be a transaction, and without one "+harm+"; pass a pgx.Tx, as Retry gives, or FromSQL of a *sql.Tx")
	}
	return nil
}

func checkText(field, text string, maxBytes int) error {
	switch {
	case len(text) > maxBytes:
		return invalid(field, "is longer than "+strconv.Itoa(maxBytes)+" bytes")
	case !utf8.ValidString(text):
		return invalid(field, "is not valid UTF-8")
	case strings.ContainsRune(text, 0):
		return invalid(field, "contains a NUL byte")
	}
	return nil
}

func checkName(field, name string) error {
	if name == "" {
		return invalid(field, "has an empty name")
	}
	return checkText(field, name, maxNameBytes)
}

// sortedRooms checks a list of one to limit different rooms, and returns a sorted copy.
func sortedRooms(field string, rooms []string, limit int) ([]string, error) {
	switch {
	case len(rooms) == 0:
		return nil, invalid(field, "has no rooms")
	case len(rooms) > limit:
		return nil, invalid(field, "has more than "+strconv.Itoa(limit)+" rooms")
	}
	sorted := slices.Clone(rooms)
	slices.Sort(sorted)
	for i, room := range sorted {
		if err := checkName(field, room); err != nil {
			return nil, err
		}
		if i > 0 && room == sorted[i-1] {
			return nil, invalid(field, "names "+strconv.Quote(room)+" twice")
		}
	}
	return sorted, nil
}

func checkQuantity(field string, n, least int) error {
	if n < least || n > maxCapacity {
		return invalid(field, "is not between "+strconv.Itoa(least)+" and "+strconv.Itoa(maxCapacity))
	}
	return nil
}

// checkSetBytes limits the size of a call, because the server needs several times that much memory to run it.
func checkSetBytes(field string, bytes int) error {
	if bytes > maxSetBytes {
		return invalid(field, "come to more than "+strconv.Itoa(maxSetBytes>>20)+" MiB; send fewer in each call")
	}
	return nil
}

func (s Store) checkSet(field string, size int) error {
	if size > maxBatch {
		return invalid(field, "has more than "+strconv.Itoa(maxBatch)+" items; send fewer in each call")
	}
	return s.check()
}

// checkPoolOrRooms checks rooms that are named either by a pool or by a list.
func checkPoolOrRooms(pool, field string, rooms []string) error {
	switch {
	case pool != "" && len(rooms) > 0:
		return invalid("Pool", "is set together with "+field)
	case pool != "":
		return checkName("Pool", pool)
	case len(rooms) == 0:
		return invalid(field, "has no rooms, and Pool is empty")
	}
	_, err := sortedRooms(field, rooms, maxPoolRooms)
	return err
}

func checkRoomBuffers(byRoom map[string]Buffer) (w wire.RoomBuffers, err error) {
	const field = "RoomBuffers"
	if len(byRoom) == 0 {
		return nil, nil
	} else if len(byRoom) > maxPoolRooms {
		return nil, invalid(field, "has more than "+strconv.Itoa(maxPoolRooms)+" rooms")
	}
	w = make(wire.RoomBuffers, len(byRoom))
	for room, b := range byRoom {
		w[room], err = b.checked(field)
		if err = cmp.Or(err, checkName(field, room)); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// metadataText checks metadata and returns it as it is stored: "" for none.
func metadataText(metadata json.RawMessage) (string, error) {
	const field = "Metadata"
	if len(metadata) == 0 {
		return "", nil
	}
	text := string(metadata)
	if err := checkText(field, text, maxMetadataBytes); err != nil {
		return "", err
	}
	if !json.Valid(metadata) {
		return "", invalid(field, "is not valid JSON")
	}
	if strings.TrimSpace(text) == "null" {
		return "", nil
	}
	if reason := unqueryable(text); reason != "" {
		return "", invalid(field, reason)
	}
	return text, nil
}

// unqueryable says why PostgreSQL's JSON operators would fail on a valid JSON
// text, if they would. One such row would break every query over metadata.
func unqueryable(text string) (reason string) {
	escaped := func(i int) rune {
		if !strings.HasPrefix(text[i:], `\u`) {
			return utf8.RuneError
		}
		code, _ := strconv.ParseUint(text[i+2:i+6], 16, 16) // valid JSON has four digits here
		return rune(code)
	}
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			switch r := escaped(i); {
			case r == 0:
				return "contains a NUL character"
			case !utf16.IsSurrogate(r):
				i++
			case utf16.DecodeRune(r, escaped(i+6)) == utf8.RuneError:
				return "contains half of a surrogate pair"
			default:
				i += 7
			}
		case c == '"':
			quoted = !quoted
		case quoted:
		case '0' <= c && c <= '9':
			number := numberPattern.FindStringSubmatch(text[i:])
			if !fitsNumeric(number[1], number[2], number[3]) {
				return "contains a number that is too large or too precise for PostgreSQL"
			}
			i += len(number[0]) - 1
		case c == '{' || c == '[':
			if depth++; depth > maxMetadataDepth {
				return "is nested more than " + strconv.Itoa(maxMetadataDepth) + " deep"
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return ""
}

// jsonb keeps a number as a numeric, which has room for this many digits.
const (
	maxWholeDigits    = 131072
	maxFractionDigits = 16383
)

var numberPattern = regexp.MustCompile(`^(\d+)(?:\.(\d+))?(?:[eE]([-+]?\d+))?`)

func fitsNumeric(whole, fraction, exponent string) bool {
	shift, err := strconv.ParseInt(cmp.Or(exponent, "0"), 10, 32)
	return err == nil && int64(len(whole))+shift <= maxWholeDigits && int64(len(fraction))-shift <= maxFractionDigits
}
