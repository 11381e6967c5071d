// Quickstart books a morning in three meeting rooms and draws it.
//
// It uses the server at DATABASE_URL, or else starts a throwaway one. It works
// in a schema of its own, which it drops at the end. The part to copy is tour.go.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking/internal/pgserver"
)

func main() {
	if err := start(); err != nil {
		fmt.Fprintln(os.Stderr, "quickstart:", err)
		os.Exit(1)
	}
}

func start() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	server, err := pgserver.Find(ctx, "DATABASE_URL")
	if err != nil {
		return err
	}
	fmt.Printf("PostgreSQL: %s\n\n", server.Source)
	return errors.Join(run(ctx, os.Stdout, server.URL), server.Close())
}

func run(ctx context.Context, out io.Writer, url string) error {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return err
	}
	config.MaxConns = callers
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return err
	}
	defer pool.Close()
	if err := pool.Ping(ctx); err != nil {
		return err
	}

	name := "booking_quickstart_" + strings.ToLower(rand.Text())
	err = tour(ctx, out, pool, name)
	_, dropErr := pool.Exec(context.WithoutCancel(ctx), "drop schema if exists "+pgx.Identifier{name}.Sanitize()+" cascade")
	return errors.Join(err, dropErr)
}
