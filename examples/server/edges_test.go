package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
)

func (f *fixture) bookAt(title, room, from, to string) booking.Reservation {
	return f.post("/v1/reservations", fmt.Sprintf(`{"title":%q,"rooms":[%q],"from":%q,"to":%q}`, title, room, from, to)).reservation(201)
}

func TestThePageAtItsEdges(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	long := strings.Repeat("Twenty characters...", 10)
	workshop := f.book(long, "A+B", "09:00", "10:00").reservation(201)
	b := openPage(f, "Europe/Berlin") // two hours ahead of UTC

	t.Log("a title of spaces is refused")
	b.enter("#title", "   "+kb.Enter)
	b.hears("Not booked: the title is blank.")
	b.settles()

	t.Log("a long title can be read in full, and the second of two presses of Enter does nothing")
	b.press(strings.Repeat(kb.Backspace, 3) + "Draft")
	for _, control := range []string{"#leave", "#submit"} {
		b.enter(buttonOf(workshop), kb.Enter)
		b.until(fmt.Sprintf(`document.querySelector("#form").innerText.includes(%q)`, long))
		b.enter(control, kb.Enter+kb.Enter)
		b.until(`document.querySelector("#title").value === "Draft" && document.querySelector("#form").ariaBusy === "false"`)
		b.settles()
		assert.Equal(t, "false", b.eval(`document.activeElement.matches("#form input, #form button")`), "a late press would book the draft")
	}
	assert.Len(t, f.inRoom("A"), 1)

	t.Log("a draft whose reply was lost, and whose booking is then cancelled, books again")
	b.intercept(`async (path, options, send) => { const reply = await send(); if (options.method === "POST") throw new TypeError("lost"); return reply; }`)
	b.setTime("#from", "0200P")
	b.setTime("#to", "0300P"+kb.Enter)
	b.hears("This may have been saved: the service did not answer. It is safe to try again.")
	b.intercept(`(path, options, send) => send()`)
	lost := f.inRoom("A")[1]
	b.shows(lost)
	b.enter(buttonOf(lost), kb.Enter)
	b.enter("#cancel", kb.Enter)
	b.agree()
	b.hears("Cancelled “Draft” in A, 14:00–15:00. What is in the form now is not saved yet.")
	b.settles()
	b.enter("#submit", kb.Enter)
	b.hears("Booked “Draft” in A, 14:00–15:00.")
	again := f.inRoom("A")[1]
	assert.NotEqual(t, lost.ID, again.ID)
	b.shows(again)

	t.Log("another tab has moved a booking to the next day")
	b.enter(buttonOf(again), kb.Enter)
	f.post(pathOf(again)+"/move", `{"version":1,"from":"2027-06-08T12:00:00Z","to":"2027-06-08T13:00:00Z"}`).is(200)
	b.enter("#cancel", kb.Enter)
	b.hears("Not cancelled: someone else changed it first, and it is now “Draft” in A, Tuesday 8 June 2027, 14:00–15:00.")
	b.isOn("2027-06-08")
	b.press(kb.Escape)
	b.focusIsOn(buttonOf(again))

	t.Log("a booking of two rooms keeps two when it is aimed at another column")
	b.enter("#previous", kb.Enter)
	b.shows(workshop)
	b.enter(buttonOf(workshop), kb.Enter)
	b.enter("#next", kb.Enter)
	b.isOn("2027-06-08")
	b.clickAt(b.pointIn("#grid", .9, 12.1/24), 1)
	b.hears("Press Move to put the chosen booking here.")
	assert.Equal(t, "B,C", b.eval(`[...document.querySelectorAll("#rooms :checked")].map((box) => box.value)`))

	t.Log("the hour before the clocks go forward")
	b.do(chromedp.Navigate("http://" + f.addr + "/?day=2027-03-28"))
	b.isOn("2027-03-28")
	b.enter("#title", "Night shift")
	b.setTime("#from", "0100A")
	b.setTime("#to", "0230A"+kb.Enter)
	b.hears("Not booked: the clocks skip that time on this day.")
	b.setTime("#to", "0200A"+kb.Enter)
	b.hears("Booked “Night shift” in A, 01:00–02:00.")
	assert.Equal(t, "2027-03-28 00:00/01:00 UTC", f.inRoom("A")[0].During.String())

	t.Log("two bookings in the hour that repeats")
	first := f.bookAt("First", "C", "2027-10-31T00:00:00Z", "2027-10-31T01:00:00Z")
	second := f.bookAt("Second", "C", "2027-10-31T01:00:00Z", "2027-10-31T02:00:00Z")
	b.do(chromedp.Navigate("http://" + f.addr + "/?day=2027-10-31"))
	b.shows(second)
	require.Less(t, b.pointIn(buttonOf(first), .5, 1).y, b.pointIn(buttonOf(second), .5, 0).y)
	assert.Equal(t, "01:00,02:00,02:00,03:00", b.eval(`[...document.querySelector("#hours").children].slice(1, 5).map((hour) => hour.textContent)`))
	b.enter(buttonOf(first), kb.Enter)
	b.setTime("#from", "0215A"+kb.Enter)
	b.hears("Moved “First” in C, 02:15–03:00.")
	assert.Equal(t, "2027-10-31 00:15/01:00 UTC", f.now(first).During.String())
	b.enter(buttonOf(second), kb.Enter)
	b.setTime("#to", "0245A"+kb.Enter)
	b.hears("Moved “Second” in C, 02:00–02:45.")
	assert.Equal(t, "2027-10-31 01:00/01:45 UTC", f.now(second).During.String())
	beside := b.pointIn(buttonOf(second), .5, .42) // in its second quarter of an hour, whether or not the board has caught up
	beside.x -= b.pointIn(buttonOf(second), 1, .5).x - b.pointIn(buttonOf(second), 0, .5).x
	b.clickAt(beside, 1)
	b.enter("#title", "Clicked"+kb.Enter)
	b.hears("Booked “Clicked” in B, 02:15–03:15.")
	assert.Contains(t, fmt.Sprint(f.inRoom("B")), "2027-10-31 01:15/02:15 UTC")
	beside.y = b.pointIn(buttonOf(first), .5, .1).y
	b.clickAt(beside, 1)
	b.setTime("#to", "0245A")
	b.enter("#title", "Short"+kb.Enter)
	b.hears("Booked “Short” in B, 02:15–02:45.")
	assert.Contains(t, fmt.Sprint(f.inRoom("B")), "2027-10-31 00:15/00:45 UTC")
	night := f.bookAt("Long", "A", "2027-10-30T23:00:00Z", "2027-10-31T01:30:00Z")
	b.do(chromedp.Navigate("http://" + f.addr + "/?day=2027-10-31"))
	b.shows(night)
	b.enter(buttonOf(night), kb.Enter)
	b.setTime("#to", "0245A"+kb.Enter)
	b.hears("Moved “Long” in A, 01:00–02:45.")
	assert.Equal(t, "2027-10-30 23:00/2027-10-31 01:45 UTC", f.now(night).During.String())
}
