package testdb

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// PeakMegabytes returns the most memory of its own that a connection's backend has had. It needs a superuser, and a server on Linux.
func PeakMegabytes(ctx context.Context, conn *pgx.Conn) (peak int, err error) {
	err = conn.QueryRow(ctx, `
		select sum(case field[1] when 'VmHWM' then 1 else -1 end * field[2]::integer) / 1024
		from regexp_matches(pg_read_file('/proc/self/status'), '(VmHWM|RssShmem|RssFile):\s*(\d+)', 'g') field`).Scan(&peak)
	return peak, err
}
