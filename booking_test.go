package booking

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking/internal/wire"
)

// These tests need no server. Those that do are in internal/suite.

func TestEachErrorHasItsNameAsItsCode(t *testing.T) {
	var codes, names []string
	for _, err := range []error{
		&RequestError{Err: &SeriesError{}}, ErrSoldOut, ErrBusy, &StaleError{},
		ErrNotFound, ErrUnknownPool, ErrUnknownStock, ErrHoldExpired, ErrNotHeld,
		ErrCancelled, ErrKeyReused, ErrNotLinkable, &InvalidError{}, ErrDeadlock,
		ErrSerialization, fmt.Errorf("%w: %w", ErrCommitUnknown, ErrBusy), ErrNotMigrated,
	} {
		codes = append(codes, Code(err))
	}
	source, err := os.ReadFile("errors.go")
	require.NoError(t, err)
	for _, m := range regexp.MustCompile(`Err(\w+) = errors.New`).FindAllStringSubmatch(string(source), -1) {
		names = append(names, strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(m[1], "_$0")))
	}
	assert.Equal(t, names, codes)
	assert.Empty(t, Code(nil))
	assert.Empty(t, Code(context.Canceled))
}

func TestServersWithTheGiSTRescanFaultGetAWarning(t *testing.T) {
	for version, want := range map[int]int{150018: 1, 160014: 1, 170010: 1, 180006: 1, 150020: 0, 180007: 0, 190000: 0} {
		warnings := serverWarnings(version)
		assert.Len(t, warnings, want, version)
		assert.True(t, Report{Warnings: warnings}.OK())
	}
}

func TestAnUntestedMajorVersionGetsAWarning(t *testing.T) {
	for version, want := range map[int]string{140012: "PostgreSQL 14;", 200000: "PostgreSQL 20;", 210003: "PostgreSQL 21;"} {
		report := Report{Warnings: serverWarnings(version)}
		assert.Contains(t, report.String(), "ok\nwarning: this release has not been tested on "+want)
	}
}

func TestASetIsRefusedOnceItPassesItsLimit(t *testing.T) {
	var set wire.Set
	large := wire.Request{Stock: strings.Repeat("x", 1<<20-100)}
	for range maxSetBytes >> 20 {
		require.NoError(t, addToSet(&set, large))
	}
	require.ErrorIs(t, addToSet(&set, large), ErrInvalid)
}

func TestEqualChoicesCountOnceTowardsThatLimit(t *testing.T) {
	var set wire.Set
	large := wire.Request{Choice: wire.Wish{Among: []string{strings.Repeat("x", 1<<20)}}}
	for range 1 + maxSetBytes>>20 {
		require.NoError(t, addToSet(&set, large))
	}
	require.Less(t, set.Wishes.Bytes, 2<<20)
}
