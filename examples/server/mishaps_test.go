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

func (f *fixture) now(r booking.Reservation) booking.Reservation {
	return f.get(pathOf(r)).reservation(200)
}

func (f *fixture) inRoom(room string) []booking.Reservation {
	return parse[booking.Page](f.get("/v1/reservations?from=2027-01-01T00:00:00Z&to=2028-01-01T00:00:00Z&room=" + room)).Reservations
}

// The steps share one browser, which is slow to start. Each leaves no booking chosen.
func TestThePageForgivesSlipsOfTheHand(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	workshop := f.book("Workshop", "A+B", "00:00", "03:00").reservation(201)
	late := f.book("Late", "C", "14:30", "15:30").reservation(201)
	b := openPage(f, "Asia/Tokyo") // nine hours ahead of UTC

	t.Log("two taps on a phone choose a booking, and the page stays where it is")
	b.do(chromedp.EmulateViewport(390, 720))
	b.eval("scrollTo(0, document.body.scrollHeight)")
	spot := b.pointIn(buttonOf(workshop), .5, .5)
	for range 2 {
		b.clickAt(spot, 1)
		b.hears("Chose “Workshop” in A+B, 09:00–12:00. Change its rooms, time or day.")
		assert.InDelta(t, spot.y, b.pointIn(buttonOf(workshop), .5, .5).y, 1)
	}
	b.until(`document.querySelector("#to-form").checkVisibility()`)
	b.click("#to-form")
	b.click("#cancel")
	b.focusIsOn("#keep")
	b.press(kb.Escape)
	b.until(`!document.querySelector("dialog").open && document.querySelector(".selected")`)

	t.Log("so do two taps on free time, and a second click never books")
	b.eval("scrollTo(0, document.body.scrollHeight)")
	spot, top := b.pointIn("#grid", .9, 11.1/24), b.pointIn("#board", 0, 0)
	for range 2 {
		b.clickAt(spot, 1)
		b.until(`document.querySelector("#from").value === "11:00"`)
		assert.InDelta(t, top.y, b.pointIn("#board", 0, 0).y, 1)
	}
	b.press("Typed")
	b.eval("scrollTo(0, 0)")
	b.clickAt(b.pointIn("#submit", .5, .5), 2)
	b.hears("")
	b.do(chromedp.EmulateViewport(1180, 740))
	b.click(buttonOf(workshop))

	t.Log("a double click on Cancel, after another tab has changed the booking")
	workshop = f.post(pathOf(workshop)+"/move", `{"version":1,"rooms":["A","B"]}`).reservation(200)
	spot = b.pointIn("#cancel", .5, .5)
	for nth := 1; nth <= 2; nth++ {
		b.clickAt(spot, nth)
		b.hears("Not cancelled: someone else changed it first, and it is now “Workshop” in A+B, 09:00–12:00.")
	}
	b.settles()

	t.Log("a click on free time goes back to the new booking")
	b.clickAt(b.pointIn("#grid", .1, 13.1/24), 1)
	b.press(" before" + kb.Enter)
	b.hears("Booked “Typed before” in A, 13:00–14:00.")
	b.settles()
	assert.Equal(t, workshop, f.now(workshop))

	t.Log("a booking over midnight moves into the day")
	b.enter(buttonOf(late), kb.Enter)
	b.setTime("#from", "1000A")
	b.setTime("#to", "1100A"+kb.Enter)
	b.hears("Moved “Late” in C, 10:00–11:00.")
	b.shows(late)
	assert.Equal(t, between("01:00", "02:00"), f.now(late).During)

	t.Log("a day that does not exist")
	b.eval(`document.querySelector("#day").focus()`)
	b.press("04312027")
	b.enter("#title", "Never"+kb.Enter)
	b.hears("Not booked: the day at the top is not a real date.")
	assert.Len(t, f.inRoom("C"), 1)
}

func TestThePageSaysWhatItDoesNotKnow(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	planning := f.book("Planning", "C", "09:00", "10:00").reservation(201)
	b := openPage(f, "UTC")

	t.Log("one reply to each save is lost, and the page checks")
	b.intercept(`async (path, options, send) => {
		const reply = await send();
		if (options.method !== "POST" || window.lost === path) return reply;
		window.lost = path;
		if (path.endsWith("move")) return Response.json({error: "commit_unknown", message: "?"}, {status: 503});
		throw new TypeError("lost");
	}`)
	b.enter("#title", "Once"+kb.Enter)
	b.hears("Booked “Once” in A, 09:00–10:00.")
	require.Len(t, f.inRoom("A"), 1)
	once := f.inRoom("A")[0]
	b.shows(once)
	b.enter(buttonOf(once), kb.Enter)
	b.setTime("#to", "1100A"+kb.Enter)
	b.hears("Moved “Once” in A, 09:00–11:00.")
	b.shows(once)
	b.enter(buttonOf(once), kb.Enter)
	b.click("#cancel")
	b.focusIsOn("#keep")
	b.agree()
	b.hears("Cancelled “Once” in A, 09:00–11:00.")
	b.settles()

	t.Log("every reply is lost")
	b.intercept(`async (path, options, send) => { await send(); throw new TypeError("lost"); }`)
	b.enter("#title", "Twice"+kb.Enter)
	b.hears("This may have been saved: the service did not answer. It is safe to try again.")
	b.until(`document.querySelector("#cover").innerText.includes("could not be loaded")`)

	t.Log("a slow save keeps what is typed meanwhile, and a failed load keeps its news")
	b.intercept(`(path, options, send) => options.method === "POST" ? new Promise((go) => window.go = go).then(send) : Promise.reject()`)
	b.press(kb.Enter)
	b.hears("Saving…")
	b.press(" more")
	b.eval("go()")
	b.hears("Booked “Twice” in A, 09:00–11:00. What is in the form now is not saved yet.")
	b.until(`document.querySelector("#board").dataset.state === "failed"`)
	b.hears("Booked “Twice” in A, 09:00–11:00. What is in the form now is not saved yet.")
	assert.Equal(t, "Twice more", b.eval(`document.querySelector("#title").value`))
	assert.Len(t, f.inRoom("A"), 1)
	b.enter("#title", strings.Repeat(kb.Backspace, len("Twice more")))

	b.intercept(`(path, options, send) => (window.gate ??= new Promise((go) => window.go = go)).then(send)`)
	b.click("#reload")
	b.until(`document.querySelector("#cover").innerText.includes("Loading")`)
	b.eval("go()")
	b.until(`document.querySelectorAll(".booking").length === 2`)

	t.Log("a move and a cancel that could not be checked, and are tried again")
	const doubt = "This may have been saved: the service could not confirm it. It is safe to try again."
	const unconfirmed = `async (path, options, send) => {
		await send();
		return Response.json({error: "commit_unknown", message: "?"}, {status: 503});
	}`
	const working = `(path, options, send) => send()`
	b.enter(buttonOf(planning), kb.Enter)
	b.intercept(unconfirmed)
	b.setTime("#to", "1100A"+kb.Enter)
	b.hears(doubt)
	b.intercept(working)
	b.press(kb.Enter)
	b.hears("Moved “Planning” in C, 09:00–11:00.")
	b.shows(planning)
	b.enter(buttonOf(planning), kb.Enter)
	b.intercept(unconfirmed)
	b.click("#cancel")
	b.focusIsOn("#keep")
	b.agree()
	b.hears(doubt)
	b.intercept(working)
	b.click("#cancel")
	b.hears("Nothing to cancel: “Planning” in C, 09:00–11:00, has already been cancelled.")
	b.until(`document.querySelectorAll(".booking").length === 1`)

	t.Log("a slow refusal is about what was chosen when it was sent")
	twice, other := f.inRoom("A")[0], f.book("Other", "B", "12:00", "13:00").reservation(201)
	b.click("#next")
	b.click("#previous")
	b.until(`document.querySelectorAll(".booking").length === 2`)
	b.click(buttonOf(twice))
	f.post(pathOf(twice)+"/move", `{"version":1,"rooms":["C"]}`).is(200)
	b.intercept(`(path, options, send) => options.method === "POST" ? new Promise((go) => window.go = go).then(send) : send()`)
	b.click("#submit")
	b.hears("Saving…")
	b.click(buttonOf(other))
	b.eval("go()")
	b.hears("Not moved: someone else changed it first, and it is now “Twice” in C, 09:00–11:00.")
	assert.Equal(t, "Other", b.eval(`document.querySelector("#title").value`))
}

func TestEveryBookingCanBeSeenAndChosen(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	long := f.book(strings.Repeat("A long title ", 20), "B", "06:00", "07:00").reservation(201)
	halfHour := f.book("Half an hour", "C", "06:00", "06:30").reservation(201)
	f.book("Evening", "B", "19:00", "20:00").is(201)
	var brief []booking.Reservation
	for _, times := range [][2]string{{"06:00", "06:05"}, {"06:05", "06:10"}, {"06:10", "06:15"}} {
		brief = append(brief, f.book("Brief", "A", times[0], times[1]).reservation(201))
	}
	b := openPage(f, "UTC")
	b.do(chromedp.EmulateViewport(390, 720))
	b.eval("scrollTo(0, document.body.scrollHeight)")
	b.until(`document.querySelector("#scroll-down").innerText.startsWith("1 later")`)

	onTop := func(selector string, down float64) {
		p := b.pointIn(selector, .5, down)
		assert.Equal(t, "true", b.eval(fmt.Sprintf("document.querySelector(%q).contains(document.elementFromPoint(%v, %v))", selector, p.x, p.y)), selector)
	}
	for _, r := range brief {
		onTop(buttonOf(r), .1)
		onTop(buttonOf(r), .9)
	}
	onTop(buttonOf(long)+" span", .5)
	onTop(buttonOf(halfHour)+" span", .5)
	assert.Equal(t, `"06:05"`, b.eval(fmt.Sprintf(`getComputedStyle(document.querySelector(%q), "::after").content`, buttonOf(brief[1]))))
	b.click("#scroll-down")
	b.until(`document.querySelector("#scroll-up").innerText.startsWith("5 earlier")`)
}
