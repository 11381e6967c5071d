package ical

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// An event is written as "a 0-3", with a title after that if it has one. A remembered one may be "a=b 0-3", if the feed has
// since called it b, and may end in "?" if it is missing, or in "!" if the host has cancelled it. It is 00:15 on day 1.
func TestWhichEventIsWhich(t *testing.T) {
	for name, c := range map[string]struct {
		stored, download string
		stock            bool
		want             string // the Ref and the time of each event of the download
	}{
		"a UID says who it is":               {stored: "a 5-8 Ada", download: "a 20-22 Bob", want: "a 20-22"},
		"so does its last one":               {stored: "a=b 5-8, k 9-10", download: "b 6-8, k 9-10", want: "a 6-8, k 9-10"},
		"its first one comes back":           {stored: "a=b 5-8, k 9-10", download: "a 6-8, k 9-10", want: "a 6-8, k 9-10"},
		"for another guest":                  {stored: "a=b 5-8", download: "a 20-22, b 5-8", want: "a/ 20-22, a 5-8"},
		"a new UID among old ones":           {stored: "a 5-8, k 9-10", download: "b 5-8, k 9-10", want: "b 5-8, k 9-10"},
		"all are renamed":                    {stored: "a 5-8, b 9-10", download: "c 5-8, d 9-10", want: "a 5-8, b 9-10"},
		"half are back":                      {stored: "a 5-8 Ada, b 5-8 Bob", download: "c 5-8 Bob", stock: true, want: "b 5-8"},
		"a third is back":                    {stored: "a 5-8, b 9-10, c 11-12", download: "d 5-8", want: "d 5-8"},
		"a third is back after none":         {stored: "a 5-8?, b 9-10?, c 11-12?", download: "d 5-8", want: "d 5-8"},
		"all are back after none":            {stored: "a 5-8?, b 9-10?", download: "c 5-8, d 9-10", want: "a 5-8, b 9-10"},
		"cancelled ones do not outvote":      {stored: "a 5-8, b 9-10?, c 11-12?", download: "d 5-8", want: "a 5-8"},
		"nor do they take another's":         {stored: "a 5-8?, b 5-8", download: "c 5-8", stock: true, want: "b 5-8"},
		"what is left of a stay is back":     {stored: "a 0-3, b 0-4, c 9-10", download: "d 1-3, e 1-4, f 9-10", stock: true, want: "a 0-3, b 0-4, c 9-10"},
		"the only stay has another title":    {stored: "a 5-8 Ada", download: "b 5-8 Bob", want: "b 5-8"},
		"the rest of a stay":                 {stored: "a 0-3, k 9-10", download: "b 1-3, k 9-10", stock: true, want: "a 0-3, k 9-10"},
		"under the same UID":                 {stored: "a 0-3", download: "a 1-3", want: "a 0-3"},
		"a start moves beyond today":         {stored: "a 0-3", download: "a 2-3", want: "a 2-3"},
		"a new stay starts beyond today":     {stored: "a 0-3", download: "b 2-3", want: "b 2-3"},
		"a stay moves wholly, to today":      {stored: "a 0-1", download: "a 1-3", want: "a 1-3"},
		"a stay grows":                       {stored: "a 0-3", download: "b 0-5", stock: true, want: "a 0-5"},
		"both ends move in a room":           {stored: "a 0-3", download: "b 1-5", want: "a 0-5"},
		"but its guest never came":           {stored: "a 0-3!", download: "b 1-5", want: "b 1-5"},
		"both ends move in a stock":          {stored: "a 0-3", download: "b 1-5", stock: true, want: "b 1-5"},
		"a stay that was sent anew grows":    {stored: "a=b 0-3", download: "c 1-5", stock: true, want: "a 0-5"},
		"another name in the house":          {stored: "a 0-3 Ada", download: "b 1-3 Bob", want: "b 1-3"},
		"the next guest":                     {stored: "a=b 0-1", download: "c 1-3", want: "c 1-3"},
		"two that end together":              {stored: "a 1-3, b 0-3, k 9-10", download: "c 1-3, d 0-3, k 9-10", stock: true, want: "a 1-3, b 0-3, k 9-10"},
		"a no-show's nights are sold again":  {stored: "a 0-3?!, k 9-10", download: "b 1-3, k 9-10", want: "b 1-3, k 9-10"},
		"the rest of a missing stay":         {stored: "a 0-3?, k 9-10", download: "b 1-3, k 9-10", want: "a 0-3, k 9-10"},
		"another end after a missing stay":   {stored: "a 0-3?", download: "b 0-2", want: "b 0-2"},
		"unless it was sent anew before":     {stored: "a=b 0-3?", download: "c 1-5", want: "a 0-5"},
		"which is not enough in a stock":     {stored: "a=b 0-3?", download: "c 1-5", stock: true, want: "c 1-5"},
		"today's arrival cuts no stay short": {stored: "a 1-9, b=c 0-9", download: "d 1-2, e 1-3", stock: true, want: "d 1-2, e 1-3"},
		"nor hides one that grows":           {stored: "a 1-9", download: "b 1-2, c 1-10", stock: true, want: "b 1-2, a 1-10"},
		"yesterday's stay is cut short":      {stored: "a 0-9", download: "b 0-3", stock: true, want: "a 0-3"},
		"it was somebody else after all":     {stored: "a=b 1-9", download: "b 1-9, a 1-3", stock: true, want: "b 1-9, a 1-3"},
		"a stay is split by a free night":    {stored: "a 0-9", download: "b 4-9, c 1-3", want: "b 4-9, a 0-3"},
	} {
		compared := onDay(1)
		if compared.now += (15 * time.Minute).Microseconds(); c.stock {
			compared.source.Room, compared.source.Stock = "", "double"
		}
		var stored, download []*entry
		for _, m := range written.FindAllStringSubmatch(c.stored, -1) {
			e := entryOf(m[1], "", m[3], m[3])
			e.last.FeedRef, e.last.TitleDigest = m[2], digest(m[4])
			if strings.Contains(m[5], "?") {
				e.last.MissingSince = compared.now
			}
			if strings.Contains(m[5], "!") {
				e.parts = nil
			}
			stored = append(stored, e)
		}
		for _, m := range written.FindAllStringSubmatch(c.download, -1) {
			e := entryOf(m[1], m[3], "", "")
			e.event.Title, download = m[4], append(download, e)
		}
		got := each(compared.identify(stored, download)[:len(download)], func(e *entry) string {
			return strings.SplitAfter(e.ref, "/")[0] + " " + inDays(e.during())
		})
		assert.Equal(t, c.want, strings.Join(got, ", "), name)
	}
}

var written = regexp.MustCompile(`(\w)=?(\w?) (\d+-\d+) ?(\w*)([?!]*)`)
