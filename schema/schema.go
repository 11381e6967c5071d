// Package schema installs and upgrades the tables and functions that package
// booking calls.
//
// Call [Migrate] before the application starts, or give the output of [SQL] to
// the migration tool that you already use. Migrate first, then deploy: a
// program built on the previous release keeps working on the new schema.
package schema

import (
	"fmt"
	"strings"

	"github.com/booking/booking/internal/sqlname"
)

const latest = sqlname.Version

// Latest returns the schema version that this release needs.
func Latest() int { return latest }

// limitWaiting makes a migration give up rather than queue for a table lock, which would stall every query behind it.
const limitWaiting = "set local lock_timeout = '2s';\n"

// SQL returns the migration of the named schema as text, for a migration tool of your own. It covers the schema's
// versions between from and to, both included. The statements change the tables and, if to is the latest version,
// also install that version's functions. The empty name means "booking", and a from of 0 means the first version.
//
// Run the statements in one transaction. Like [Migrate], they give up if they cannot lock a table within two
// seconds.
//
// In a numbered migration of your own, pass fixed numbers rather than [Latest], and add a migration for each later
// version. The same from and to give the same tables in every release.
func SQL(name string, from, to int) (string, error) {
	if err := checkName(name); err != nil {
		return "", err
	}
	if from < 0 || to < max(from, 1) || to > latest {
		return "", fmt.Errorf("schema: no versions %d to %d: this release has 1 to %d", from, to, latest)
	}
	parts := []string{limitWaiting, tablesSQL(name, max(from, 1), to)}
	if to == latest {
		parts = append(parts, functionsSQL(name, latest))
	}
	return strings.Join(parts, "\n"), nil
}

// CitusSQL returns the statements that distribute the named schema over a Citus
// cluster, by tenant, keeping the data that it has. The empty name means
// "booking". Run them on the coordinator, in one transaction, after [Migrate].
// Later migrations keep the schema distributed. docs/scaling.md says what differs on Citus.
func CitusSQL(name string) (string, error) {
	if err := checkName(name); err != nil {
		return "", err
	}
	return render(read("citus.sql", "install/citus.sql"), name, latest), nil
}

func checkName(name string) error {
	if err := sqlname.Check(name); err != nil {
		return fmt.Errorf("schema: the name %q %w", name, err)
	}
	return nil
}
