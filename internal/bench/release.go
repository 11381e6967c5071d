package main

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
)

// The last release is a baseline too. Its schema is installed by itself, and is
// called here with the statements that its Go code sent.
const (
	releaseVersion = 1

	releaseBook = `select %s.book_v1($1::text, $2::timestamptz, $3::text[], $4::timestamptz, $5::timestamptz,
		$6::text, $7::text, $8::json, $9::jsonb)`

	releaseChange = `select %s.change_v1('', null, null, $1::text, $2::bigint, null, $3::jsonb)`
)

// A releaseRecord is a reservation in that release's replies. Decoding one is part of what a call costs.
type releaseRecord struct {
	ID                   booking.ID
	Version              booking.Version
	Status               booking.Status
	Tenant, Title, Owner string
	Rooms                []string
	During               [2]int64
	CreatedAt            int64 `json:"created_at"`
	Buffer               struct{ Before, After int64 }
	Series               booking.SeriesID
}

func callRelease[T any](ctx context.Context, db booking.Querier, at *site, statement string, args ...any) (T, error) {
	var reply struct {
		OK      T
		Refused string
	}
	var data []byte
	err := db.QueryRow(ctx, fmt.Sprintf(statement, at.schema), args...).Scan(&data)
	if err == nil {
		err = json.Unmarshal(data, &reply)
	}
	if err == nil && reply.Refused != "" {
		err = errRefused
	}
	return reply.OK, err
}

var release = &strategy{name: "release", layout: releaseTables,
	book: func(ctx context.Context, c caller, q request) error {
		return c.transact(ctx, pgx.ReadCommitted, q, func(tx pgx.Tx) error {
			var extras *string
			if q.rooms == nil {
				extras = new(string)
				*extras = `{"choice": {"pool": "` + poolName + `", "count": 1}}`
			}
			_, err := callRelease[releaseRecord](ctx, tx, c.site, releaseBook,
				"", nil, q.rooms, q.during.Start(), q.during.End(), title, "", nil, extras)
			return err
		})
	}}
