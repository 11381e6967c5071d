package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/booking/booking"
)

const idempotencyHeader = "Idempotency-Key"

// idempotencyKey takes the key bare, or in quotes as the IETF's draft writes it.
func idempotencyKey(r *http.Request) (string, error) {
	key := r.Header.Get(idempotencyHeader)
	if !strings.HasPrefix(key, `"`) {
		return key, nil
	}
	key, err := strconv.Unquote(key)
	if err != nil || key == "" {
		return "", badField(idempotencyHeader, "starts with a quote, and is not a key in quotes")
	}
	return key, nil
}

// decode reads a body that is one JSON object, with no field that T lacks.
func decode[T any](r *http.Request) (body T, err error) {
	data, err := io.ReadAll(r.Body)
	var tooLarge *http.MaxBytesError
	switch {
	case errors.As(err, &tooLarge):
		return body, refuse(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("the body is longer than %d bytes", tooLarge.Limit))
	case errors.Is(err, os.ErrDeadlineExceeded):
		return body, refuse(http.StatusRequestTimeout, "slow_request", "the body took too long to arrive")
	case err != nil, !utf8.Valid(data), !json.Valid(data):
		return body, badField("body", "is not valid JSON")
	}

	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&body); err == nil {
		return body, nil
	}
	var wrongType *json.UnmarshalTypeError
	if errors.As(err, &wrongType) && wrongType.Field != "" {
		return body, badField(wrongType.Field, "cannot take a JSON "+wrongType.Value)
	}
	// encoding/json has no type for this error.
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return body, badField(strings.Trim(name, `"`), "is not a field of this request")
	}
	return body, badField("body", "is not a JSON object")
}

// parseRange takes strings because a time.Time that fails to decode does not name its field.
func parseRange(from, to string) (booking.Range, error) {
	start, err := parseTime("from", from)
	if err != nil {
		return booking.Range{}, err
	}
	end, err := parseTime("to", to)
	if err != nil {
		return booking.Range{}, err
	}
	if !end.After(start) {
		return booking.Range{}, badField("to", "is not after from")
	}
	during, err := booking.NewRange(start, end)
	return during, fieldNames{"start": "from", "end": "to"}.rename(err)
}

func parseTime(field, text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, text)
	switch {
	case text == "":
		return t, badField(field, "is required")
	case err != nil:
		return t, badField(field, "is not an RFC 3339 time, such as 2027-06-07T10:00:00Z (in a URL, write + as %2B)")
	}
	return t.Truncate(time.Microsecond), nil // as the library will
}

func reservationID(r *http.Request) (booking.ID, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil || id < 1 {
		return 0, booking.ErrNotFound
	}
	return booking.ID(id), nil
}

// checkVersion is stricter than the library, to which -1 is booking.AnyVersion.
func checkVersion(v booking.Version) error {
	if v < 1 {
		return badField("version", "is required, and must be 1 or more")
	}
	return nil
}
