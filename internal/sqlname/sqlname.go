// Package sqlname writes a schema's name, and its version, into SQL.
//
// A name is spelled with escapes wherever it is not a letter, a digit or an
// underscore. It then holds no quote, dollar sign, semicolon or newline, so it
// is inert inside a function body and to every tool that scans SQL.
package sqlname

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Default is the schema that the empty name stands for.
const Default = "booking"

// Version is the version of the schema that this release installs and calls.
const Version = 5

// Stamp returns the name that a function or a type has in a version of the schema, such as move_v4.
func Stamp(name string, version int) string { return name + "_v" + strconv.Itoa(version) }

var standIn = regexp.MustCompile(`fn\.(\w+)`)

// Render turns SQL as the source has it into SQL for a version of the named schema. The source names
// tables as booking.reservation, and functions and types, which each version has its own of, as fn.move.
func Render(sql, name string, version int) string {
	sql = standIn.ReplaceAllString(sql, "booking."+Stamp("${1}", version))
	identifier := Identifier(name)
	return strings.NewReplacer(
		"booking. ", "booking. ", "booking.\n", "booking.\n", // the end of a sentence
		// These are all the ways in which the source names its schema.
		"'booking'", Literal(cmp.Or(name, Default)), "booking.", identifier+".", "schema booking", "schema "+identifier,
	).Replace(sql)
}

// maxLen is the length at which PostgreSQL silently cuts an identifier.
const maxLen = 63

// Check says why name cannot be a schema's name, if it cannot.
func Check(name string) error {
	switch {
	case len(name) > maxLen:
		return fmt.Errorf("is longer than %d bytes", maxLen)
	case !utf8.ValidString(name):
		return errors.New("is not valid UTF-8")
	case strings.ContainsRune(name, 0):
		return errors.New("contains a NUL byte")
	case strings.HasPrefix(name, "pg_"):
		return errors.New(`starts with "pg_", which PostgreSQL reserves`)
	}
	return nil
}

// Identifier returns name as an SQL identifier.
func Identifier(name string) string {
	if name == "" || name == Default {
		return Default
	}
	if escaped := escape(name, `\%04X`); escaped != name {
		return `U&"` + escaped + `"`
	}
	return `"` + name + `"`
}

// Literal returns name as an SQL string.
func Literal(name string) string {
	if escaped := escape(name, `\x%02X`); escaped != name {
		return `E'` + escaped + `'`
	}
	return `'` + name + `'`
}

func escape(name, format string) string {
	var b strings.Builder
	for _, r := range name {
		if r >= utf8.RuneSelf || r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, format, r)
		}
	}
	return b.String()
}
