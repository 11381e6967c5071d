package stacks

import (
	"context"
	"database/sql"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"
	_ "github.com/lib/pq"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"
	_ "github.com/uptrace/bun/driver/pgdriver"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/booking/booking"
)

// Work is some calls. In a transaction, an error rolls them back.
type work func(booking.Querier) error

// A handle is one of the ways in which a stack can run some work.
type handle int

const (
	transaction handle = iota
	pool
	connection
)

var handles = [...]string{transaction: "in a transaction", pool: "on a pool", connection: "on one connection"}

// A stack has a way to run some work on each handle.
type stack [len(handles)]func(work) error

// sqlDrivers has the names under which the manual's drivers register with database/sql.
var sqlDrivers = map[string]string{"pgx's stdlib": "pgx", "lib/pq": "postgres", "Bun's pgdriver": "pg"}

const preparingGORM = "GORM with PrepareStmt"

// layers are what runs on top of each of those.
var layers = map[string]func(context.Context, *sql.DB) stack{
	"database/sql": onSQL, "sqlx": onSqlx, "Bun": onBun,
	"GORM":        func(_ context.Context, db *sql.DB) stack { return onGORM(openGORM(db, false)) },
	preparingGORM: func(_ context.Context, db *sql.DB) stack { return onGORM(openGORM(db, true)) },
}

func open(t *testing.T, driver, layer, url string) stack {
	if driver != "pgx" {
		return layers[layer](t.Context(), openSQL(t, driver, url))
	}
	db := must(pgxpool.New(t.Context(), url+"&pool_max_conns=8"))
	t.Cleanup(db.Close)
	return onPgx(t.Context(), db)
}

func openSQL(t *testing.T, driver, url string) *sql.DB {
	db := must(sql.Open(sqlDrivers[driver], url))
	db.SetMaxIdleConns(callers)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func openGORM(db *sql.DB, prepare bool) *gorm.DB {
	return must(gorm.Open(postgres.New(postgres.Config{Conn: db}), &gorm.Config{PrepareStmt: prepare, Logger: logger.Discard}))
}

func onPgx(ctx context.Context, pool *pgxpool.Pool) stack {
	return stack{
		func(work work) error { return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return work(tx) }) },
		func(work work) error { return work(pool) },
		func(work work) error {
			return pool.AcquireFunc(ctx, func(acquired *pgxpool.Conn) error {
				conn := acquired.Conn()
				return work(conn)
			})
		},
	}
}

// finish ends a transaction as its work has gone.
func finish(tx interface {
	Commit() error
	Rollback() error
}, err error) error {
	if err != nil {
		_ = tx.Rollback() // the work's error says more
		return err
	}
	return tx.Commit()
}

func onSQL(ctx context.Context, db *sql.DB) stack {
	return stack{
		func(work work) error {
			tx := must(db.BeginTx(ctx, nil))
			return finish(tx, work(booking.FromSQL(tx)))
		},
		func(work work) error { return work(booking.FromSQL(db)) },
		func(work work) error {
			conn := must(db.Conn(ctx))
			defer conn.Close()
			return work(booking.FromSQL(conn))
		},
	}
}

func onSqlx(ctx context.Context, sqlDB *sql.DB) stack {
	db := sqlx.NewDb(sqlDB, "postgres")
	return stack{
		func(work work) error {
			tx := must(db.BeginTxx(ctx, nil))
			return finish(tx, work(booking.FromSQL(tx)))
		},
		func(work work) error { return work(booking.FromSQL(db.DB)) },
		func(work work) error {
			conn := must(db.Connx(ctx))
			defer conn.Close()
			return work(booking.FromSQL(conn.Conn))
		},
	}
}

func onBun(ctx context.Context, sqlDB *sql.DB) stack {
	db := bun.NewDB(sqlDB, pgdialect.New())
	return stack{
		func(work work) error {
			return db.RunInTx(ctx, nil, func(_ context.Context, tx bun.Tx) error { return work(booking.FromSQL(tx.Tx)) })
		},
		func(work work) error { return work(booking.FromSQL(db.DB)) },
		func(work work) error {
			conn := must(db.Conn(ctx))
			defer conn.Close()
			return work(booking.FromSQL(conn.Conn))
		},
	}
}

func onGORM(db *gorm.DB) stack {
	sqlDB := must(db.DB())
	return stack{
		func(work work) error {
			return db.Transaction(func(tx *gorm.DB) error { return work(booking.FromSQL(tx.Statement.ConnPool)) })
		},
		func(work work) error { return work(booking.FromSQL(sqlDB)) },
		func(work work) error {
			return db.Connection(func(conn *gorm.DB) error { return work(booking.FromSQL(conn.Statement.ConnPool)) })
		},
	}
}
