// Server is a reservation service on net/http, with a meeting-room page at /.
//
// It uses a schema of its own on the server at DATABASE_URL, or else starts a throwaway server. It has no
// login, so it listens on loopback by default and refuses cross-origin writes.
// README.md describes the routes; service.go lists them.
package main

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking/internal/pgserver"
	"github.com/booking/booking/schema"
)

func main() {
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	if err := start(log); err != nil {
		log.Error("stopped", "error", err)
		os.Exit(1)
	}
}

func start(log *slog.Logger) error {
	cfg := defaults
	addr := flag.String("addr", "127.0.0.1:3000", "the address to listen on; there is no login")
	flag.StringVar(&cfg.schema, "schema", cfg.schema, "the schema to install and use")
	flag.DurationVar(&cfg.hold, "hold", cfg.hold, "how long a hold lasts")
	flag.DurationVar(&cfg.reapEvery, "reap", cfg.reapEvery, "how often to record expired holds")
	flag.Parse()
	if cfg.hold <= 0 || cfg.reapEvery <= 0 {
		return errors.New("-hold and -reap must be above 0")
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		return err
	}
	defer listener.Close()

	// In a copy of this program, pass os.Getenv("DATABASE_URL") to run instead.
	database, err := pgserver.Find(ctx, "DATABASE_URL")
	if err != nil {
		return err
	}
	log.Info("using PostgreSQL", "source", database.Source)
	return errors.Join(run(ctx, log, cfg, listener, database.URL), database.Close())
}

// run serves until ctx ends, and then lets the requests in flight finish.
func run(ctx context.Context, log *slog.Logger, cfg config, listener net.Listener, databaseURL string) error {
	db, err := pgxpool.New(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := schema.Migrate(ctx, db, cfg.schema); err != nil {
		return err
	}

	cfg.loopback = isLoopback(listener.Addr().String())
	s := newService(log, cfg, db)
	server := &http.Server{
		Handler:        s.routes(),
		ReadTimeout:    cfg.readTimeout,
		WriteTimeout:   cfg.requestTimeout + writeGrace,
		IdleTimeout:    time.Minute,
		MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelError),
	}

	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	background.Go(func() { s.reapUntilDone(ctx) })

	log.Info("listening; there is no login, and cross-origin writes are refused", "url", "http://"+listener.Addr().String())
	if !cfg.loopback {
		log.Warn("not on loopback: anyone who can reach this address can read and change every reservation")
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	log.Info("shutting down")
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), server.WriteTimeout)
	defer cancel()
	return server.Shutdown(drain)
}
