package main

import (
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking/internal/testdb"
)

func TestOutput(t *testing.T) {
	want, err := os.ReadFile("testdata/output.txt")
	require.NoError(t, err)
	url := testdb.EmptyURL(t)

	for range 2 { // a reader's DATABASE_URL sees it more than once
		var out strings.Builder
		require.NoError(t, run(t.Context(), &out, url))
		assert.Equal(t, string(want), out.String())
	}

	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	var left int
	require.NoError(t, conn.QueryRow(t.Context(), "select count(*) from pg_namespace where nspname like 'booking%'").Scan(&left))
	assert.Zero(t, left, "schemas left behind")
}
