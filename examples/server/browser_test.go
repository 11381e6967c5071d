package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/booking/booking"
	"github.com/booking/booking/internal/testdb"
)

// A browser is headless Chromium on the page.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openPage(f *fixture, zone string) browser {
	testdb.Large(f.t) // a browser takes more processor time than all the other tests of the service
	path, err := exec.LookPath("chromium")
	if err != nil {
		testdb.NeedTool(f.t, err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	f.t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium does not start as root with one
		chromedp.Env("TZ="+zone, "LANGUAGE=en_US"),     // the language decides what is typed in a time field
	)...)
	f.t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	f.t.Cleanup(cancel)

	b := browser{f.t, ctx}
	b.do(chromedp.EmulateViewport(1180, 740), chromedp.Navigate("http://"+f.addr+"/?day=2027-06-07"))
	b.until(`document.querySelector(".booking")`)
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func (b browser) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(b.t, err)
	return value
}

func (b browser) until(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); b.eval("Boolean("+condition+")") != "true"; time.Sleep(tick) {
		if time.Now().After(deadline) {
			require.FailNow(b.t, condition, "the page shows: %s", b.eval("document.body.innerText"))
		}
	}
}

func (b browser) press(keys string) { b.t.Helper(); b.do(chromedp.KeyEvent(keys)) }

// enter tabs forwards or backwards to an element, and types there.
func (b browser) enter(selector, keys string) {
	b.t.Helper()
	for range 40 {
		switch b.eval(fmt.Sprintf("document.activeElement.compareDocumentPosition(document.querySelector(%q)) & 6", selector)) {
		case "0":
			b.press(keys)
			return
		case "2":
			b.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(chromedp.ModifierShift)))
		default:
			b.press(kb.Tab)
		}
	}
	require.FailNow(b.t, "Tab does not reach "+selector)
}

// setTime takes a time such as "0907A". Tabbing backwards arrives in the last part of the field.
func (b browser) setTime(selector, keys string) {
	b.t.Helper()
	b.enter(selector, kb.ArrowLeft+kb.ArrowLeft+keys)
}

func (b browser) hears(text string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`document.querySelector("[role=status]").textContent === %q`, text))
}

func (b browser) focusIsOn(selector string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.activeElement.matches(%q)", selector))
}

func (b browser) settles() {
	b.t.Helper()
	b.until(`document.querySelector("#board").dataset.state === "loaded"`)
}

func (b browser) shows(r booking.Reservation) {
	b.t.Helper()
	b.settles()
	b.until(fmt.Sprintf("document.querySelector(%q)", buttonOf(r)))
}

func buttonOf(r booking.Reservation) string { return fmt.Sprintf(`[data-id="%d"]`, r.ID) }

// A point is in the viewport.
type point struct{ x, y float64 }

// pointIn is a fraction of the way across and down an element.
func (b browser) pointIn(selector string, across, down float64) point {
	b.t.Helper()
	measure := func(side, size string, fraction float64) float64 {
		n, err := strconv.ParseFloat(b.eval(fmt.Sprintf(
			"(box => box.%s + box.%s * %v)(document.querySelector(%q).getBoundingClientRect())", side, size, fraction, selector)), 64)
		require.NoError(b.t, err)
		return n
	}
	return point{measure("left", "width", across), measure("top", "height", down)}
}

// clickAt makes the nth of a run of clicks.
func (b browser) clickAt(p point, nth int) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(p.x, p.y, chromedp.ClickCount(nth)))
}

func (b browser) click(selector string) { b.t.Helper(); b.clickAt(b.pointIn(selector, .5, .5), 1) }

// intercept puts a function of (path, options, send) in the place of the page's fetch.
func (b browser) intercept(function string) {
	b.t.Helper()
	b.eval(`(window.realFetch ??= fetch, fetch = (path, options) => (` + function + `)(path, options, () => realFetch(path, options)))`)
}
