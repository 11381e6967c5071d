package schema

import (
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/booking/booking/internal/sqlname"
)

//go:embed migrations types.sql functions install citus.sql
var files embed.FS

var (
	lockLine  = regexp.MustCompile(`\{\{lock (.*)\}\}\n`)
	tableList = regexp.MustCompile(`'(\{[\w,]+\})'`)
)

// tablesSQL returns the migrations of a range of versions. A version that changes only functions has no file.
func tablesSQL(name string, from, to int) string {
	var sql string
	if from > 1 {
		sql = read("install/upgrade.sql")
	}
	for version := from; version <= to; version++ {
		migration, _ := files.ReadFile(fmt.Sprintf("migrations/%03d_tables.sql", version))
		sql += fmt.Sprintf("\n%s\ninsert into booking.booking_version (version) values (%d);\n", migration, version)
	}
	sql = lockLine.ReplaceAllStringFunc(sql, func(line string) string {
		return strings.Replace(read("install/lock.sql"), "{{wanted}}", lockLine.FindStringSubmatch(line)[1], 1)
	})
	filler := strings.NewReplacer("{{from}}", strconv.Itoa(from), "{{to}}", strconv.Itoa(to),
		"{{tables}}", tableList.FindStringSubmatch(read("functions/core/tables.sql"))[1])
	return sqlname.Render(sql+"\n"+filler.Replace(read("install/access.sql")), name, to)
}

// functionsSQL returns the SQL that installs the current types and functions under a version's names, beside any others.
func functionsSQL(name string, version int) string {
	// With their bodies unchecked, functions can be created in any order. Citus might send a plain SET to its workers.
	const (
		stopChecking = "select set_config('check_function_bodies', 'off', false);\n\n"
		checkAgain   = "\nselect set_config('check_function_bodies', null, false);\n\n"
	)
	install := read("install/label.sql", "install/privileges.sql", "install/label_old.sql", "install/retire.sql", "install/citus.sql")
	return render(stopChecking+definitions()+checkAgain+install, name, version)
}

var definitions = sync.OnceValue(func() string { return read("types.sql", "functions/*/*.sql") })

// render fills in the double-brace placeholders of the files in install, and puts in the schema's name and the version.
func render(sql, name string, version int) string {
	defined := func(kind string) string {
		var names []string
		for _, match := range regexp.MustCompile(`\ncreate (?:`+kind+`) fn\.(\w+)`).FindAllStringSubmatch(definitions(), -1) {
			names = append(names, sqlname.Stamp(match[1], version))
		}
		slices.Sort(names)
		return "{" + strings.Join(slices.Compact(names), ", ") + "}"
	}
	filler := strings.NewReplacer("{{version}}", strconv.Itoa(version), "{{functions}}", defined("function"), "{{types}}", defined("type|domain"))
	return sqlname.Render(filler.Replace(sql), name, version)
}

// read joins the embedded files that match the patterns. Only a mistake in this package can make it fail.
func read(patterns ...string) string {
	var texts []string
	for _, pattern := range patterns {
		paths, _ := fs.Glob(files, pattern)
		if len(paths) == 0 {
			panic("schema: no file matches " + pattern)
		}
		for _, path := range paths {
			text, _ := files.ReadFile(path)
			texts = append(texts, string(text))
		}
	}
	return strings.Join(texts, "\n")
}
