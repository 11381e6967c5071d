package stacks

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(path string) string { return string(must(os.ReadFile(path))) }

// section returns the text under a heading of a page of the manual.
func section(t *testing.T, page, heading string) string {
	t.Helper()
	_, text, found := strings.Cut(read("../../docs/"+page), "\n## "+heading+"\n")
	require.True(t, found, heading)
	text, _, _ = strings.Cut(text, "\n## ")
	return text
}

// rows returns the cells of a section's table, without its head.
func rows(t *testing.T, section string) (cells [][]string) {
	t.Helper()
	for _, row := range regexp.MustCompile(`(?m)^\| (.*) \|$`).FindAllStringSubmatch(section, -1) {
		cells = append(cells, strings.Split(row[1], " | "))
	}
	require.Greater(t, len(cells), 1)
	return cells[1:]
}

// spans returns the pieces of code in a cell.
func spans(cell string) (code []string) {
	for _, match := range regexp.MustCompile("`(.*?)`").FindAllStringSubmatch(cell, -1) {
		code = append(code, match[1])
	}
	return code
}

// block returns a section's first block of code in a language.
func block(t *testing.T, section, language string) string {
	t.Helper()
	match := regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(section)
	require.NotNil(t, match, language)
	return match[1]
}

// Go has to be compiled, so the tests have a copy of it.
func TestTheManualsGoIsWhatTheTestsRun(t *testing.T) {
	words := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	whatToPass := section(t, "stacks.md", "What to pass")
	assert.Contains(t, words(read("gorm_test.go")), words(block(t, whatToPass, "go")))
	assert.Contains(t, words(read("tools_test.go")), words(block(t, section(t, "stacks.md", "Migration tools"), "go")))

	functions := map[string]string{"pgx": "onPgx", "database/sql": "onSQL", "sqlx": "onSqlx", "Bun": "onBun", "GORM": "onGORM"}
	require.Len(t, rows(t, whatToPass), len(functions))
	for _, row := range rows(t, whatToPass) {
		function := regexp.MustCompile(`(?s)\nfunc ` + functions[row[0]] + `\(.*?\n}\n`).FindString(read("stack_test.go"))
		passed := regexp.MustCompile(`(?m)work\(([\w.]+(?:\([\w.]+\))?)\)`).FindAllStringSubmatch(function, -1)
		require.Len(t, passed, len(handles), row[0])
		for i := range handles {
			assert.Equal(t, spans(row[1+i])[0], passed[i][1], row[0])
		}
	}
}
