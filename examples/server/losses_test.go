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

func (b browser) isOn(day string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`document.querySelector("#day").value === %q && location.search === "?day=" + %[1]q`, day))
	b.settles()
}

func (b browser) asks(question string) {
	b.t.Helper()
	b.focusIsOn("#keep")
	assert.Equal(b.t, question, b.eval(`document.querySelector("#question").textContent`))
}

func (b browser) untilTheQuestionTakesClicks() {
	b.t.Helper()
	b.until(`document.querySelector("dialog").open && document.getAnimations().length === 0`)
}

func (b browser) agree() { b.t.Helper(); b.untilTheQuestionTakesClicks(); b.click("#confirm") }

func TestThePageChangesOnlyWhatWasMeant(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	monday := f.book("Standup", "B", "10:00", "11:00").reservation(201)
	tuesday := f.post("/v1/reservations", `{"title":"Standup","rooms":["B"],"from":"2027-06-08T10:00:00Z","to":"2027-06-08T11:00:00Z"}`).reservation(201)
	b := openPage(f, "UTC")

	t.Log("what is said of another day has its date")
	b.click(buttonOf(monday))
	b.click("#next")
	b.shows(tuesday)
	b.click("#cancel")
	b.asks("Cancel “Standup” in B, Monday 7 June 2027, 10:00–11:00?")
	b.agree()
	b.hears("Cancelled “Standup” in B, Monday 7 June 2027, 10:00–11:00.")
	assert.Equal(t, tuesday, f.now(tuesday))

	t.Log("Back and Forward go by days")
	b.click("#next")
	b.isOn("2027-06-09")
	for _, step := range [][2]string{{"back", "2027-06-08"}, {"forward", "2027-06-09"}, {"back", "2027-06-08"}, {"back", "2027-06-07"}} {
		b.eval("history." + step[0] + "()")
		b.isOn(step[1])
	}

	t.Log("what is typed after booking is the next title")
	b.enter("[value=A]", " ")
	b.enter("#title", "Workshop"+kb.Enter)
	b.hears("Booked “Workshop” in A+B, 10:00–11:00.")
	workshop := f.inRoom("A")[0]
	b.shows(workshop)
	b.press("Team sync call" + kb.Enter)
	b.hears("Not booked: “Workshop” in A+B, 10:00–11:00, is in the way.")
	assert.Equal(t, "Team sync call", b.eval(`document.querySelector("#title").value`))
	b.settles()

	t.Log("what is typed after choosing changes nothing")
	b.click(buttonOf(workshop))
	b.press("New name" + kb.Enter)
	b.hears("Chose “Workshop” in A+B, 10:00–11:00. Change its rooms, time or day.")
	assert.Equal(t, workshop, f.now(workshop))

	t.Log("another tab has cancelled, and booked the time again")
	cancelElsewhere := func(r booking.Reservation) booking.Reservation {
		f.post(pathOf(r)+"/cancel", `{"version":1}`).is(200)
		return f.book("Workshop", "A+B", "10:00", "11:00").reservation(201)
	}
	const moot = "Nothing to cancel: “Workshop” in A+B, 10:00–11:00, has already been cancelled."
	workshop = cancelElsewhere(workshop)
	b.enter("#cancel", kb.Enter)
	b.hears(moot)
	b.shows(workshop)

	t.Log("or does so while the question is open")
	b.enter(buttonOf(workshop), kb.Enter)
	b.enter("#cancel", kb.Enter)
	b.asks("Cancel “Workshop” in A+B, Monday 7 June 2027, 10:00–11:00?")
	workshop = cancelElsewhere(workshop)
	b.agree()
	b.hears(moot)
	b.shows(workshop)

	t.Log("Move does nothing while Cancel is checking")
	b.enter(buttonOf(workshop), kb.Enter)
	b.intercept(`(path, options, send) => (window.gate ??= new Promise((go) => window.go = go)).then(send)`)
	b.enter("#cancel", kb.Enter)
	b.enter("#submit", kb.Enter)
	b.hears("Checking…")
	b.eval("go()")
	b.focusIsOn("#keep")

	t.Log("the second of two clicks or taps does not reach the board")
	stillChosen := func(control string, nth int) {
		spot := b.pointIn(control, .5, .5)
		b.clickAt(spot, 1)
		b.clickAt(spot, nth)
		b.until(`!document.querySelector("dialog").open`)
		assert.Equal(t, "Move or cancel", b.eval(`document.querySelector("#heading").textContent`), control)
	}
	b.untilTheQuestionTakesClicks()
	stillChosen("#keep", 2)
	b.do(chromedp.EmulateViewport(390, 720))
	b.eval("scrollTo(0, document.body.scrollHeight)")
	b.until(`document.querySelector("#to-form").checkVisibility()`)
	b.eval(`Object.defineProperty(MouseEvent.prototype, "timeStamp", {value: performance.now()})`) // however slow the machine
	stillChosen("#to-form", 1)
	assert.Equal(t, workshop, f.now(workshop))
}

func TestThePageLetsGoOfWhatWasChosen(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first, second := f.book("First", "A", "10:00", "10:15").reservation(201), f.book("Second", "A", "10:15", "10:30").reservation(201)
	b := openPage(f, "UTC")
	title := func() string { return b.eval(`document.querySelector("#title").value`) }

	t.Log("a quick click on a neighbour chooses that")
	b.clickAt(b.pointIn(buttonOf(first), .5, .9), 1)
	b.clickAt(b.pointIn(buttonOf(second), .5, .1), 2)
	assert.Equal(t, "Second", title())

	t.Log("what is typed after leaving a booking is a title, also after a double click")
	spot := b.pointIn("#leave", .5, .5)
	b.clickAt(spot, 1)
	b.clickAt(spot, 2)
	b.press("Team sync call")
	assert.Equal(t, "Team sync call", title())

	t.Log("a tap as the question opens does not answer it")
	b.enter(buttonOf(second), kb.Enter)
	b.eval(`document.querySelector("dialog form").style.animationPlayState = "paused"`) // however slow the machine
	b.enter("#cancel", kb.Enter)
	b.focusIsOn("#keep")
	b.click("#confirm")
	b.press(kb.Escape)
	b.until(`document.querySelector("#form").ariaBusy === "false"`)
	assert.Equal(t, second, f.now(second))

	t.Log("a typed date is one step of the history, and Back drops the question and the choice")
	b.eval(`document.querySelector("#day").focus()`)
	b.press("12252028")
	b.isOn("2028-12-25")
	b.enter("#cancel", kb.Enter)
	b.focusIsOn("#keep")
	b.eval("history.back()")
	b.isOn("2027-06-07")
	assert.Equal(t, "false,New booking", b.eval(`[document.querySelector("dialog").open, document.querySelector("#heading").textContent]`))
	assert.Equal(t, second, f.now(second))
}

func TestThePageKeepsWhatItCannotShow(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.defineCars(`["A","van"]`)
	hold := f.post("/v1/holds", `{"resource_id":"cars","quantity":2,`+times("09:00", "10:00")+`}`).reservation(201)
	b := openPage(f, "UTC")

	b.enter(buttonOf(hold), kb.Enter)
	b.setTime("#to", "1100A"+kb.Enter)
	b.hears("Moved “On hold” in A+van, 09:00–11:00.")
	b.shows(hold)
	assert.Equal(t, hold.Rooms, f.now(hold).Rooms)

	t.Log("a title that is too long, in a low window")
	title := strings.Repeat("会", 334)
	b.do(chromedp.EmulateViewport(1180, 500))
	b.eval(fmt.Sprintf(`document.querySelector("#title").value = %q`, title))
	b.enter("#title", kb.Enter)
	b.hears("Not booked: the title is too long; shorten it to 333 characters.")
	end := b.pointIn("#status", .5, .9)
	assert.Equal(t, "status", b.eval(fmt.Sprintf("document.elementFromPoint(%v, %v)?.id", end.x, end.y)))
	assert.Equal(t, title, b.eval(`document.querySelector("#title").value`))
}

func TestThePageKeepsTheUsersPlace(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	long := f.book("\u202e"+strings.Repeat("א", 400), "A", "13:00", "14:30").reservation(201)
	b := openPage(f, "America/Santiago") // four hours behind UTC
	form := func() string {
		return b.eval(`[...document.querySelectorAll("#title, #from, #to, #rooms :checked")].map((field) => field.value)`)
	}
	pick := func(day string) { // as the date field's calendar does, which a test cannot reach
		b.eval(fmt.Sprintf(`(field => { field.focus(); field.value = %q; field.dispatchEvent(new Event("change")); })(document.querySelector("#day"))`, day))
		b.isOn(day)
	}

	t.Log("each date that is picked is a step of the history")
	pick("2027-06-14")
	pick("2027-06-21")
	for _, day := range []string{"2027-06-14", "2027-06-07"} {
		b.eval("history.back()")
		b.isOn(day)
	}

	t.Log("a blocker's title is shortened and isolated, and a look at it keeps the draft")
	blocker := "“\u2068" + strings.Repeat("א", 80) + "…\u2069” in A, "
	b.enter("[value=B]", " ")
	b.enter("#title", "My draft"+kb.Enter)
	b.hears("Not booked: " + blocker + "09:00–10:30, is in the way.")
	b.shows(long)
	b.enter(buttonOf(long), kb.Enter)
	b.enter("#leave", kb.Enter)
	assert.Equal(t, "My draft,A,B,09:00,10:00", form())

	t.Log("free time on another day is where the chosen booking moves to")
	b.enter("#submit", kb.Enter)
	b.hears("Not booked: " + blocker + "09:00–10:30, is in the way.")
	b.shows(long)
	b.enter(buttonOf(long), kb.Enter)
	b.enter("#next", kb.Enter)
	b.isOn("2027-06-08")
	b.eval(`document.querySelector("#grid").scrollIntoView({block: "end"})`)
	b.clickAt(b.pointIn("#grid", .9, 23.1/24), 1)
	b.press(kb.Enter)
	b.hears("Moved " + strings.Replace(blocker, "in A", "in C", 1) + "Tuesday 8 June 2027, 22:30–00:00. What is in the form now is not saved yet.")
	b.isOn("2027-06-07")
	assert.Equal(t, "My draft,A,B,09:00,10:00", form())
	b.enter("#next", kb.Enter)
	b.shows(long)

	t.Log("a click that comes too early for the question does not spoil the next")
	b.enter(buttonOf(long), kb.Enter)
	b.eval(`document.querySelector("dialog form").style.animationPlayState = "paused"`) // however slow the machine
	b.enter("#cancel", kb.Enter)
	b.focusIsOn("#keep")
	b.click("#confirm")
	b.eval(`document.getAnimations().forEach((animation) => animation.finish())`)
	b.clickAt(b.pointIn("#confirm", .5, .5), 2)
	b.until(`!document.querySelector(".booking")`)
	assert.Equal(t, "My draft,A,B,09:00,10:00", form())

	t.Log("a day ends at 00:00, though the clocks skip that time")
	pick("2027-09-04")
	b.setTime("#from", "1100P")
	b.setTime("#to", "1200A"+kb.Enter)
	b.hears("Booked “My draft” in A+B, 23:00–00:00.")
}

func TestThePageOutlastsARestartOfTheDatabase(t *testing.T) {
	t.Parallel()
	f, cluster := newFixtureOnItsOwnServer(t)
	planning := f.book("Planning", "C", "09:00", "10:00").reservation(201)
	b := openPage(f, "UTC")

	cluster.Stop()
	b.enter("#title", "Retrospective"+kb.Enter)
	b.hears("This may have been saved: the service could not confirm it. It is safe to try again.")
	b.until(`document.querySelector("#cover").innerText.includes("the database cannot be reached")`)

	require.NoError(t, cluster.Start(t.Context()))
	b.press(kb.Enter)
	b.hears("Booked “Retrospective” in A, 09:00–10:00.")
	b.shows(planning)
	require.Len(t, f.inRoom("A"), 1)
	b.shows(f.inRoom("A")[0])
}
