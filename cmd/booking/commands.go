package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/schema"
)

// batchSize keeps each transaction of reap and purge short.
const batchSize = 1000

type command struct {
	name, summary, more string
	offline             bool

	// prepare adds the command's flags, and returns what to do once they are parsed.
	prepare func(*flag.FlagSet, *job) action
}

type action func(context.Context) (result, error)

var commands = []command{
	{name: "migrate", prepare: migrate, summary: "Install or upgrade the schema.",
		more: "Run it as the schema's owner, before you deploy. It does nothing if the schema is up to date."},
	{name: "sql", prepare: printSQL, offline: true, summary: "Print the schema's SQL, for a migration tool of your own.",
		more: "Run the text in one transaction."},
	{name: "verify", prepare: verify, summary: "Check that nothing is double-booked, oversold or drifted.",
		more: "It reads the whole of the tables, for every tenant, and blocks no booking."},
	{name: "repair", prepare: repair, summary: "Repair the drift that edits by hand have caused.",
		more: "It covers every tenant, and lists each reservation that it could not repair."},
	{name: "reap", prepare: reap, summary: "Record the expiry of every hold that is past its deadline.",
		more: "It covers every tenant. If your application calls Reap to act on expired holds, it will miss those that this command reaps."},
	{name: "purge", prepare: purge, summary: "Delete reservations that ended before a time, with their history.",
		more: "Without -tenant or -all-tenants it covers only reservations that have no tenant."},
}

func migrate(flags *flag.FlagSet, j *job) action {
	var outbox *bool
	flags.Func("outbox", "also switch the outbox `on|off`; the default leaves it as it is", func(value string) error {
		on := value == "on"
		if outbox = &on; !on && value != "off" {
			return errors.New("it must be on or off")
		}
		return nil
	})
	return func(ctx context.Context) (result, error) {
		err := schema.Migrate(ctx, j.db, j.store.Schema)
		if err == nil && outbox != nil {
			err = schema.SetOutbox(ctx, j.db, j.store.Schema, *outbox)
		}
		r := migrated{Schema: j.store.Schema, Outbox: outbox}
		if err == nil {
			err = j.db.QueryRow(ctx, "select max(version) from "+j.table("booking_version")).Scan(&r.Version)
		}
		return r, err
	}
}

func (j *job) table(name string) string {
	if j.store.Schema == "" {
		return "booking." + name
	}
	return pgx.Identifier{j.store.Schema, name}.Sanitize()
}

func printSQL(flags *flag.FlagSet, j *job) action {
	from := flags.Int("from", 1, "the first `version`")
	to := flags.Int("to", schema.Latest(), "the last `version`")
	return func(context.Context) (result, error) {
		text, err := schema.SQL(j.store.Schema, *from, *to)
		return script{SQL: text}, err
	}
}

func verify(_ *flag.FlagSet, j *job) action {
	return func(ctx context.Context) (result, error) {
		report, err := j.store.Verify(ctx, j.db)
		return verified{OK: report.OK(), Report: report}, err
	}
}

func repair(flags *flag.FlagSet, j *job) action {
	by := recordedBy(flags, j)
	flags.DurationVar(&j.store.MaxWait, "max-wait", time.Minute, "how long to wait for open transactions")
	return func(ctx context.Context) (result, error) {
		repairs, err := by().RepairDrift(ctx, j.db)
		r := newRepaired(repairs)
		if r.Busy = errors.Is(err, booking.ErrBusy); r.Busy {
			err = nil
		}
		return r, err
	}
}

func reap(flags *flag.FlagSet, j *job) action {
	by := recordedBy(flags, j)
	return func(ctx context.Context) (result, error) {
		for {
			holds, err := by().Reap(ctx, j.db, batchSize)
			if done := j.done.Add(int64(len(holds))); len(holds) == 0 || err != nil {
				return reaped{Reaped: done}, err
			}
		}
	}
}

// recordedBy adds the flags -actor and -reason. It returns a function that makes a Store which records their values.
func recordedBy(flags *flag.FlagSet, j *job) func() booking.Store {
	actor := flags.String("actor", "booking "+flags.Name(), "`who` is making the change, for the history")
	reason := flags.String("reason", "", "`why`, for the history")
	return func() booking.Store { return j.store.By(*actor, *reason) }
}

// everyTenant lists the tenants that may have something to purge: reservations, allotments and stops, or what Sync remembers.
const everyTenant = `select array_agg(tenant) from (
	select tenant from %s union select tenant from %s union select tenant from %s) tenants where tenant <> ''`

var errOnlyTenants = fmt.Errorf("%w: only tenants have reservations that ended by then; add -tenant or -all-tenants", booking.ErrInvalid)

func purge(flags *flag.FlagSet, j *job) action {
	var before time.Time
	var tenants []string
	flags.Func("before", "required: a past `time` such as 2027-06-07 (UTC) or 2027-06-07T10:00:00+02:00, or an age such as 90d or 36h",
		func(value string) (err error) {
			before, err = parseBefore(value, time.Now())
			return err
		})
	flags.Func("tenant", "a tenant's `name`; it can be given several times", func(tenant string) error {
		tenants = append(tenants, tenant)
		return nil
	})
	all := flags.Bool("all-tenants", false, "cover every tenant, and reservations that have none")
	return func(ctx context.Context) (result, error) {
		switch {
		case before.IsZero():
			return nil, errors.New("-before is required")
		case *all && tenants != nil:
			return nil, errors.New("-tenant and -all-tenants exclude each other")
		}
		purgeOne := func(s booking.Store) error {
			earlier := j.done.Load()
			_, err := s.PurgeInBatches(ctx, j.db, before, func(purged int) { j.done.Store(earlier + int64(purged)) })
			return err
		}
		var err error
		if *all {
			err = j.db.QueryRow(ctx, fmt.Sprintf(everyTenant, j.table("reservation"), j.table("stock"), j.table("sync_source"))).Scan(&tenants)
		}
		for i := 0; i < len(tenants) && err == nil; i++ {
			err = purgeOne(j.store.For(tenants[i]))
		}
		if err == nil && (*all || tenants == nil) {
			var invalid *booking.InvalidError
			if err = purgeOne(j.store); errors.As(err, &invalid) && invalid.Field == "tenant" {
				err = errOnlyTenants
			}
		}
		if *all && errors.Is(err, errOnlyTenants) { // it has seen reservations that Purge keeps
			err = nil
		}
		return purged{Purged: j.done.Load(), Before: before.UTC().Truncate(time.Second)}, err
	}
}

// parseBefore accepts an age only in days or hours. Someone who wrote "6m" for six months would otherwise get six
// minutes.
func parseBefore(value string, now time.Time) (time.Time, error) {
	before, err := time.Parse(time.DateOnly, value)
	if err != nil {
		before, err = time.Parse(time.RFC3339, value)
	}
	if age := regexp.MustCompile(`^(\d{1,5})([dh])$`).FindStringSubmatch(value); age != nil {
		n, _ := strconv.Atoi(age[1])
		if before, err = now.Add(-time.Duration(n)*time.Hour), nil; age[2] == "d" {
			before = now.AddDate(0, 0, -n)
		}
	}
	switch {
	case err != nil:
		return time.Time{}, errors.New("it is not a date, a time with its zone, or an age in days or hours, such as 180d or 36h")
	case !before.Before(now):
		return time.Time{}, errors.New("it must be in the past, and an age must be above 0")
	}
	return before, nil
}
