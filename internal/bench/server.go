package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/booking/booking/internal/pgserver"
)

// Everything fits in memory, and no checkpoint starts while a trial is timed.
var clusterSettings = []string{
	"shared_buffers=2GB", "max_wal_size=8GB", "checkpoint_timeout=1h",
	"maintenance_work_mem=256MB", "random_page_cost=1.1", "jit=off",
}

// A bench is a database of its own on the server, and what has been loaded into it.
type bench struct {
	options
	admin    *pgxpool.Pool
	sites    map[string]*site
	stocks   int // how many have been defined
	daysUsed int // from the epoch on
	progress *log.Logger
	cleanups []func() error
}

func open(ctx context.Context, o options, stderr io.Writer) (_ *bench, err error) {
	b := &bench{options: o, sites: map[string]*site{}, progress: log.New(stderr, "", log.Ltime)}
	defer func() {
		if err != nil {
			err = errors.Join(err, b.close())
		}
	}()
	url := cmp.Or(o.url, os.Getenv("DATABASE_URL"))
	if url == "" {
		b.progress.Print("starting a throwaway cluster")
		cluster, err := pgserver.StartCluster(ctx, pgserver.Options{Fsync: true, Settings: clusterSettings})
		if err != nil {
			return nil, err
		}
		url, b.cleanups = cluster.URL(), append(b.cleanups, cluster.Close)
	}
	config, err := loopbackConfig(url)
	if err != nil {
		return nil, err
	}

	server, name := config.ConnConfig.Copy(), "booking_bench_"+strings.ToLower(rand.Text())
	if err := execOnce(ctx, server, "create database "+name); err != nil {
		return nil, err
	}
	b.cleanups = append(b.cleanups, func() error {
		return execOnce(context.WithoutCancel(ctx), server, "drop database "+name+" with (force)")
	})
	config.ConnConfig.Database = name
	if b.admin, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	b.cleanups = append(b.cleanups, func() error { b.admin.Close(); return nil })
	_, err = b.admin.Exec(ctx, "create extension if not exists btree_gist")
	return b, err
}

func (b *bench) close() (err error) {
	for i := len(b.cleanups) - 1; i >= 0; i-- {
		err = errors.Join(err, b.cleanups[i]())
	}
	return err
}

// loopbackConfig keeps the load off a shared server that DATABASE_URL happens to name.
func loopbackConfig(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	hosts := []string{config.ConnConfig.Host}
	for _, fallback := range config.ConnConfig.Fallbacks {
		hosts = append(hosts, fallback.Host)
	}
	for _, host := range hosts {
		if ip, _ := netip.ParseAddr(host); !ip.IsLoopback() && host != "localhost" && !filepath.IsAbs(host) {
			return nil, fmt.Errorf("the server must be on loopback, and %q is not", host)
		}
	}
	return config, nil
}

func execOnce(ctx context.Context, config *pgx.ConnConfig, sql string) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

// describe prints what a reader needs to judge the figures.
func (b *bench) describe(ctx context.Context, w io.Writer) error {
	var version, settings string
	err := b.admin.QueryRow(ctx, `
		select current_setting('server_version'), string_agg(name || '=' || current_setting(name), ', ')
		from unnest('{fsync,synchronous_commit,full_page_writes,shared_buffers,max_wal_size,checkpoint_timeout,
			deadlock_timeout,random_page_cost,jit}'::text[]) name`).Scan(&version, &settings)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "- PostgreSQL %s: %s\n", version, settings)
	fmt.Fprintf(w, "- %d cores, for client and server together; %s on %s/%s\n", runtime.NumCPU(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	fmt.Fprintf(w, "- Repeats: %d, interleaved, each from a checkpoint. A baseline is stopped after %s in each.\n", b.repeats, b.cap)
	fmt.Fprintln(w, "- Figures are medians of the repeats, with the range in brackets. Errors, deadlocks, "+
		"double bookings and undersold are totals; max is the worst of all.")
	return nil
}

// nextPeriod returns the start of a stretch of time in which nothing is booked
// yet, so that trials can share tables and be audited apart.
func (b *bench) nextPeriod(length time.Duration) time.Time {
	start := epoch.AddDate(0, 0, b.daysUsed)
	b.daysUsed += int(length/day) + 1
	return start
}
