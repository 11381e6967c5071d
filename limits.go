package booking

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

// Input is checked here, before it reaches the server, where an error would
// abort the caller's transaction. The package documentation lists these limits.
const (
	maxNameBytes     = 200 // a room, pool, tenant or owner
	maxKeyBytes      = 255
	maxTitleBytes    = 1000
	maxMetadataBytes = 64 << 10
	maxMetadataDepth = 100
	maxRooms         = 100 // in a reservation
	maxPoolRooms     = 10_000
	maxBatch         = 1000 // a page, a series, a list in a Report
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
		return invalid(field, "is not above 0")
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
