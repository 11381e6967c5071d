package testdb

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking/schema"
)

func (s server) migratedTemplate() (string, error) {
	sql, err := schema.SQL("", 1, schema.Latest())
	if err != nil {
		return "", err
	}
	return s.template(sql, func(ctx context.Context, conn *pgx.Conn) error {
		return schema.Migrate(ctx, conn, "")
	})
}

// template returns the name of the template for key, and builds it if need be.
//
// It is built under a name of its own and renamed when complete, so a process
// that dies midway leaves nothing that another would clone. Of several that
// build at once, the first to rename wins and the others drop their copies.
func (s server) template(key string, build func(context.Context, *pgx.Conn) error) (string, error) {
	name, exists, err := s.findTemplate(key)
	if err != nil || exists {
		return name, err
	}
	draft, err := s.clone(emptyTemplate)
	if err != nil {
		return "", err
	}
	if err := with(draft.url(), build); err != nil {
		return "", errors.Join(fmt.Errorf("build the template: %w", err), draft.drop())
	}
	// A database cannot be cloned while anyone is connected to it.
	err = s.exec("alter database " + quote(draft.name) + " allow_connections false")
	if err == nil {
		err = s.exec("alter database " + quote(draft.name) + " rename to " + quote(name))
	}
	if err == nil {
		return name, nil
	}
	if _, lost, _ := s.findTemplate(key); lost {
		return name, draft.drop()
	}
	return "", errors.Join(err, draft.drop())
}

// findTemplate hashes the role too, as a clone's tables belong to whoever
// built the template.
func (s server) findTemplate(key string) (name string, exists bool, err error) {
	err = with(s.admin.String(), func(ctx context.Context, conn *pgx.Conn) error {
		sum := sha256.Sum256([]byte(conn.Config().User + "\x00" + key))
		name = fmt.Sprintf("booking_template_%x", sum[:16])
		return conn.QueryRow(ctx, "select exists (select from pg_catalog.pg_database where datname = $1)", name).Scan(&exists)
	})
	return name, exists, err
}
