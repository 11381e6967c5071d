package booking

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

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
