package booking_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
)

func TestEachErrorHasItsNameAsItsCode(t *testing.T) {
	var codes, names []string
	for _, err := range []error{
		&booking.RequestError{Err: &booking.SeriesError{}}, booking.ErrSoldOut, booking.ErrBusy, &booking.StaleError{},
		booking.ErrNotFound, booking.ErrUnknownPool, booking.ErrUnknownStock, booking.ErrHoldExpired, booking.ErrNotHeld,
		booking.ErrCancelled, booking.ErrKeyReused, booking.ErrNotLinkable, &booking.InvalidError{}, booking.ErrDeadlock,
		booking.ErrSerialization, fmt.Errorf("%w: %w", booking.ErrCommitUnknown, booking.ErrBusy), booking.ErrNotMigrated,
	} {
		codes = append(codes, booking.Code(err))
	}
	source, err := os.ReadFile("errors.go")
	require.NoError(t, err)
	for _, m := range regexp.MustCompile(`Err(\w+) = errors.New`).FindAllStringSubmatch(string(source), -1) {
		names = append(names, strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(m[1], "_$0")))
	}
	assert.Equal(t, names, codes)
	assert.Empty(t, booking.Code(nil))
	assert.Empty(t, booking.Code(context.Canceled))
}
