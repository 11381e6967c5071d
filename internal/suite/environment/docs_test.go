package environment

import (
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	t.Chdir("../../..")
	pages, err := filepath.Glob("docs/*.md")
	require.NoError(t, err)
	for _, page := range append(pages, "README.md", "CONTRIBUTING.md", "CHANGELOG.md", "examples/server/README.md") {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(string(text), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			if assert.NoError(t, err, page) && link[2] != "" {
				linked, _ := os.ReadFile(target)
				assert.Regexp(t, "(?im)^#+ "+strings.ReplaceAll(link[2], "-", "[ -]")+"$", string(linked), "%s: %s", page, link[0])
			}
		}
	}
}

func TestTheExampleBusinessesAndTheirTestsImportNothingInternal(t *testing.T) {
	for _, business := range []string{"adoption", "boxoffice", "classes", "clinic", "hotel", "exampletest"} {
		found, err := build.ImportDir("../../../examples/"+business, 0)
		require.NoError(t, err)
		for _, path := range slices.Concat(found.Imports, found.TestImports, found.XTestImports) {
			assert.NotContains(t, path, "/internal/", business)
		}
	}
}
