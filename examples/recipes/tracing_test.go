package recipes

import (
	"context"
	"fmt"
	"regexp"

	"github.com/jackc/pgx/v5"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/testdb"
)

var operation = regexp.MustCompile(`^select booking\.(\w+)_v\d+\(`)

// A tracer prints each operation's name, where a real one would start and end a span.
type tracer struct{}

func (tracer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, query pgx.TraceQueryStartData) context.Context {
	if m := operation.FindStringSubmatch(query.SQL); m != nil {
		fmt.Println("span:", m[1])
	}
	return ctx
}

func (tracer) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

// A pgx tracer sees each operation under its own name, and Code names the outcome.
func Example_tracing() {
	ctx := context.Background()
	db, cleanup := testdb.ExamplePool()
	defer cleanup()
	config := db.Config().ConnConfig
	config.Tracer = tracer{}
	conn, err := pgx.ConnectConfig(ctx, config)
	check(err)
	defer conn.Close(ctx)

	r, err := booking.Book(ctx, conn, "A", hours(10, 11), booking.Details{})
	check(err)
	_, err = booking.Cancel(ctx, conn, r.ID, r.Version+1)
	fmt.Println("outcome:", booking.Code(err))
	// Output:
	// span: book
	// span: cancel
	// outcome: stale_version
}
