package main

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/booking/booking"
)

// A problem is the body of every failure.
type problem struct {
	status         int
	Code           string                 `json:"error"`
	Message        string                 `json:"message"`
	Field          string                 `json:"field,omitempty"`
	CurrentVersion booking.Version        `json:"current_version,omitempty"`
	Conflict       *booking.ConflictError `json:"conflict,omitempty"`
}

func (p *problem) Error() string { return p.Message }

func refuse(status int, code, message string) *problem {
	return &problem{status: status, Code: code, Message: message}
}

func badField(field, reason string) *problem {
	return &problem{status: http.StatusBadRequest, Code: "invalid_request", Message: field + " " + reason, Field: field}
}

var errNoRoute = refuse(http.StatusNotFound, "not_found", "no such route")

// statusClientGone, nginx's convention, keeps hang-ups out of the count of 5xx.
const statusClientGone = 499

// The first match wins: an unknown commit may wrap a timeout.
var knownErrors = []struct {
	err           error
	status        int
	code, message string
}{
	{booking.ErrNotFound, http.StatusNotFound, "not_found", "no such reservation"},
	{booking.ErrUnknownPool, http.StatusNotFound, "unknown_resource", "no such resource; define it with POST /v1/resources"},
	{booking.ErrUnknownStock, http.StatusNotFound, "unknown_resource", "no such resource; define it with POST /v1/resources"},
	{booking.ErrSoldOut, http.StatusConflict, "no_inventory", "not enough is free for the whole of that time"},
	{booking.ErrHoldExpired, http.StatusConflict, "hold_expired", "the hold has expired"},
	{booking.ErrNotHeld, http.StatusConflict, "not_held", "the reservation is not a hold"},
	{booking.ErrCancelled, http.StatusConflict, "cancelled", "the reservation is cancelled"},
	{booking.ErrKeyReused, http.StatusUnprocessableEntity, "idempotency_key_reused", "this Idempotency-Key was used for a different request"},
	{booking.ErrNotLinkable, http.StatusUnprocessableEntity, "not_linkable", "only neighbouring rooms can be booked together"},
	{booking.ErrCommitUnknown, http.StatusServiceUnavailable, "commit_unknown", "the change may have been made; repeat the request with the same Idempotency-Key or version"},
	{context.DeadlineExceeded, http.StatusServiceUnavailable, "timeout", "the request took too long; try again"},
	{context.Canceled, statusClientGone, "client_gone", "the client hung up"},
}

// explain says what an error means to a client. Unknown errors stay in the log.
func explain(err error) *problem {
	for _, known := range knownErrors {
		if errors.Is(err, known.err) {
			return refuse(known.status, known.code, known.message)
		}
	}
	var (
		p        *problem
		invalid  *booking.InvalidError
		stale    *booking.StaleError
		conflict *booking.ConflictError
	)
	switch {
	case errors.As(err, &p):
	case errors.As(err, &invalid):
		p = badField(invalid.Field, invalid.Reason)
	case errors.As(err, &stale):
		p = refuse(http.StatusConflict, "stale_version", "the reservation has changed; read it again")
		p.CurrentVersion = stale.Current
	case errors.As(err, &conflict):
		p = refuse(http.StatusConflict, "already_booked", strings.TrimPrefix(conflict.Error(), "booking: "))
		p.Conflict = conflict
	case errors.Is(err, booking.ErrBusy), booking.Retryable(err):
		p = refuse(http.StatusServiceUnavailable, "exhausted_retries", "other requests are in the way, and the time may be free; try again")
	case lostDatabase(err):
		p = refuse(http.StatusServiceUnavailable, "database_unavailable", "the database cannot be reached; try again")
	default:
		p = refuse(http.StatusInternalServerError, "internal", "the request failed; the server's log says why")
	}
	return p
}

// lostDatabase reports whether no connection could be made, or one broke, as each does in a restart.
func lostDatabase(err error) bool {
	var (
		unreachable *pgconn.ConnectError
		server      *pgconn.PgError
		network     net.Error
	)
	if errors.As(err, &server) && (server.SeverityUnlocalized == "FATAL" || pgerrcode.IsConnectionException(server.Code)) {
		return true
	}
	return errors.As(err, &unreachable) || errors.As(err, &network) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// fieldNames maps the library's name for an input to the request's, so that the
// library does the checking and the client still hears of a field that it sent.
type fieldNames map[string]string

func (names fieldNames) rename(err error) error {
	var invalid *booking.InvalidError
	if errors.As(err, &invalid) && names[invalid.Field] != "" {
		return badField(names[invalid.Field], invalid.Reason)
	}
	return err
}
