package booking

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASetIsRefusedOnceItPasses128MiB(t *testing.T) {
	var list jsonList
	member := strings.Repeat("x", 1<<20)
	for range 128 {
		require.NoError(t, list.add("requests", member))
	}
	require.ErrorIs(t, list.add("requests", "1"), ErrInvalid)
}
