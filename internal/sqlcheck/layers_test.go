package sqlcheck

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// layers are the folders of schema/functions. A function may call those of its own folder, and of any later one.
var layers = []string{"api", "admin", "sets", "writes", "calendars", "reads", "stocks", "rooms", "core"}

var (
	source = os.DirFS("../../schema/functions")

	comment   = regexp.MustCompile(`--.*`)
	firstWord = regexp.MustCompile(`^\w+`)
	call      = regexp.MustCompile(`\bfn\.(\w+)\s*\(`)
	dispatch  = regexp.MustCompile(`(?s)o fn\.(\w+)\).*select fn\.(\w+)\(`)
)

type function struct{ name, folder, code string }

func functionsIn(t *testing.T, files fs.FS) (functions []function) {
	paths, err := fs.Glob(files, "*/*.sql")
	require.NoError(t, err)
	for _, file := range paths {
		text, err := fs.ReadFile(files, file)
		require.NoError(t, err)
		require.Contains(t, layers, path.Dir(file))
		for _, code := range strings.Split(comment.ReplaceAllString(string(text), ""), "create function fn.")[1:] {
			functions = append(functions, function{firstWord.FindString(code), path.Dir(file), code})
		}
	}
	return functions
}

// callsUpwards lists the calls to an earlier layer, but for the attempt loop's dispatch.
func callsUpwards(functions []function) (calls []string) {
	for _, caller := range functions {
		for _, name := range call.FindAllStringSubmatch(caller.code, -1) {
			for _, called := range functions {
				if called.name == name[1] && caller.name != "operate" && slices.Index(layers, called.folder) < slices.Index(layers, caller.folder) {
					calls = append(calls, fmt.Sprintf("%s in %s calls %s in %s", caller.name, caller.folder, called.name, called.folder))
				}
			}
		}
	}
	return calls
}

func TestCallsGoOneWay(t *testing.T) {
	assert.Empty(t, callsUpwards(functionsIn(t, source)), "move the function that is called down to the lowest folder that uses it")

	assert.Equal(t, []string{"pong in core calls ping in rooms"}, callsUpwards(functionsIn(t, fstest.MapFS{
		"rooms/a.sql": {Data: []byte("create function fn.ping() as 'select fn.pong()'")},
		"core/b.sql":  {Data: []byte("create function fn.pong() as 'select fn.ping()' -- fn.ping()")},
	})), "the check can fail")
}

func TestAnOperationHasOneName(t *testing.T) {
	functions := functionsIn(t, source)
	var operations int
	for _, f := range functions {
		if f.name != "operate" {
			continue
		}
		operations++
		names := dispatch.FindStringSubmatch(f.code)
		require.NotNil(t, names, "an operation is a value of a type of its own, and not an array: %s", f.code)
		assert.Equal(t, "do_"+names[1], names[2])

		makesIt := regexp.MustCompile(`::fn\.` + names[1] + `\b`)
		makers := slices.DeleteFunc(slices.Clone(functions), func(f function) bool { return f.folder != "api" || !makesIt.MatchString(f.code) })
		if assert.NotEmpty(t, makers, names[1]) && len(makers) == 1 {
			assert.Equal(t, names[1], makers[0].name)
		}
	}
	assert.NotZero(t, operations)
}
