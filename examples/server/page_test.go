package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
)

var screenshot = flag.String("screenshot", "", "write a picture of the page to this file")

func TestThePageWorksByKeyboard(t *testing.T) {
	t.Parallel()
	const html = `<img src=x onerror="window.hit=1"><b>&amp;</b>`
	f := newFixture(t)
	planning := f.book("Planning", "B", "07:00", "08:00").reservation(201)
	b := openPage(f, "Europe/Berlin") // two hours ahead of UTC

	b.enter("#title", html)
	b.enter("[value=C]", " "+kb.Enter)
	b.hears("Not booked: only neighbouring rooms can be booked together.")
	b.press(" ")
	b.enter("[value=B]", " "+kb.Enter)
	b.hears("Not booked: “Planning” in B, 09:00–10:00, is in the way.")
	b.until(`document.querySelector('.blocker` + buttonOf(planning) + `')`)
	b.focusIsOn("[value=B]")

	b.setTime("#from", "1007A")
	b.setTime("#to", "1152A"+kb.Enter)
	b.hears("Booked “" + html + "” in A+B, 10:07–11:52.")
	stored := parse[booking.Page](f.get("/v1/reservations" + query("00:00", "23:59") + "&room=A")).Reservations
	require.Len(t, stored, 1)
	mine := stored[0]
	assert.Equal(t, html, mine.Title)
	assert.Equal(t, between("08:07", "09:52"), mine.During)
	b.shows(mine)
	assert.Equal(t, html, b.eval(`document.querySelector('`+buttonOf(mine)+` strong').textContent`))

	b.enter(buttonOf(planning), kb.Enter+kb.Escape)
	b.focusIsOn(buttonOf(planning))
	b.enter(buttonOf(planning), kb.Enter)
	b.setTime("#to", "1008A"+kb.Enter)
	b.hears("Not moved: “" + html + "” in A+B, 10:07–11:52, is in the way.")
	assert.Equal(t, "0,false", b.eval(`[document.querySelectorAll("main :is(img, b)").length, "hit" in window]`))

	f.post(pathOf(planning)+"/move", `{"version":1,"rooms":["C"]}`).is(200)
	b.press(kb.Enter)
	b.hears("Not moved: someone else changed it first, and it is now “Planning” in C, 09:00–10:00.")
	b.enter("#next", kb.Enter)
	b.enter("#submit", kb.Enter)
	b.hears("Moved “Planning” in C, Tuesday 8 June 2027, 09:00–10:00.")
	b.shows(planning)
	assert.Equal(t, planning.During.Start().AddDate(0, 0, 1), f.get(pathOf(planning)).reservation(200).During.Start())

	b.enter("#previous", kb.Enter)
	b.shows(mine)
	b.do(chromedp.EmulateViewport(340, 700))
	assert.Equal(t, "true", b.eval("document.documentElement.scrollWidth <= innerWidth"), "fits a narrow screen")
	b.enter(buttonOf(mine), kb.Enter+kb.Tab+" "+kb.Enter) // A comes first
	b.hears("Moved “" + html + "” in B, 10:07–11:52.")
	b.shows(mine)
	b.enter(buttonOf(mine), kb.Enter)
	b.enter("#cancel", kb.Enter)
	b.focusIsOn("#keep")
	b.enter("#confirm", kb.Enter)
	b.hears("Cancelled “" + html + "” in B, 10:07–11:52.")
	b.until(`!document.querySelector(".booking")`)
	b.focusIsOn("#title")
	assert.Equal(t, booking.Cancelled, f.get(pathOf(mine)).reservation(200).Status)
}

// With -screenshot, this test also makes page.png.
func TestThePageDrawsEachBookingInItsPlace(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	day := [][4]string{
		{"Stand-up", "A", "08:30", "08:50"},
		{"Supplier call", "C", "08:15", "09:10"},
		{"Sprint planning", "A", "09:00", "10:30"},
		{"Design review", "B", "09:40", "10:55"},
		{"Interview", "C", "10:00", "11:45"},
		{"Onboarding workshop", "A+B", "11:00", "12:30"},
		{"All hands", "A+B+C", "13:00", "14:00"},
		{"Budget", "A", "14:20", "15:35"},
		{"Release party", "B+C", "15:05", "16:15"},
	}
	var booked []booking.Reservation
	for _, r := range day {
		booked = append(booked, f.book(r[0], r[1], r[2], r[3]).reservation(201))
	}
	b := openPage(f, "UTC")
	for i, r := range day {
		drawn := b.eval(fmt.Sprintf(`(() => {
			const [box, grid] = [%q, "#grid"].map((s) => document.querySelector(s).getBoundingClientRect());
			const column = (x) => Math.round((x - grid.left) / grid.width * 3);
			const clock = (y) => new Date(Math.round((y - grid.top) / grid.height * 288) * 300000).toISOString().slice(11, 16);
			return [["A", "B", "C"].slice(column(box.left), column(box.right)).join("+"), clock(box.top), clock(box.bottom)];
		})()`, buttonOf(booked[i])))
		assert.Equal(t, strings.Join(r[1:], ","), drawn, r[0])
	}

	b.enter("#title", "Customer demo")
	b.enter("[value=A]", " ")
	b.enter("[value=B]", " ")
	b.enter("#submit", kb.Enter)
	b.hears("Not booked: “Design review” in B, 09:40–10:55, is in the way.")
	if *screenshot != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(*screenshot, picture, 0o644))
	}
}
