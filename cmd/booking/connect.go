package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 10 * time.Second
	cancelTimeout  = 5 * time.Second
)

var refusals = map[string]string{
	pgerrcode.InvalidCatalogName:                "its database does not exist",
	pgerrcode.InvalidAuthorizationSpecification: "its user does not exist, or may not connect from here",
	pgerrcode.InvalidPassword:                   "its user or password is wrong",
	pgerrcode.UndefinedObject:                   "it has a parameter that the server does not know",
	pgerrcode.TooManyConnections:                "the server has too many connections",
	pgerrcode.CannotConnectNow:                  "the server is starting or stopping",
}

// connect never returns the text of pgx's or the server's errors. They quote parts of the URL, and
// a typing mistake can put the password in any part.
func connect(ctx context.Context, url string) (*pgx.Conn, error) {
	if url == "" {
		return nil, errors.New("DATABASE_URL is not set; give it the form postgres://user:password@host:5432/database")
	}
	pooled, err := pgxpool.ParseConfig(url) // which takes an application's pool_max_conns too
	if err != nil || strings.Contains(pooled.ConnConfig.Host+pooled.ConnConfig.Database, "@") {
		return nil, errors.New("DATABASE_URL cannot be read; check its parameters, and percent-encode any of / ? # @ % in the password")
	}
	config := pooled.ConnConfig
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // which works behind any pooler
	// An interrupt stops the statement on the server, and does not only hang up on it.
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cancelTimeout}
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	var (
		refused *pgconn.PgError
		lookup  *net.DNSError
		network *net.OpError
	)
	switch {
	case err == nil:
		return conn, nil
	case errors.As(err, &refused):
		err = fmt.Errorf("%s (SQLSTATE %s)", cmp.Or(refusals[refused.Code], "the server refuses; its log says why"), refused.Code)
	case errors.As(err, &lookup):
		err = errors.New("its host name is not found")
	case errors.As(err, &network):
		err = network.Err
	default:
		err = innermost(err)
	}
	return nil, fmt.Errorf("cannot connect to DATABASE_URL: %w", err)
}

// innermost returns the last of the errors that err wraps, which wraps no other.
func innermost(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		causes := joined.Unwrap()
		return innermost(causes[len(causes)-1])
	} else if cause := errors.Unwrap(err); cause != nil {
		return innermost(cause)
	}
	return err
}

var anyURL = regexp.MustCompile(`postgres(ql)?://\S*`)

// withoutURLs hides URLs, which may hold a password, in errors that quote a flag's value.
func withoutURLs(text string) string { return anyURL.ReplaceAllString(text, "postgres://...") }
