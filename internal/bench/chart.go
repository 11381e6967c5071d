package main

import (
	"bytes"
	"fmt"
	"slices"
)

const (
	margin      = 20
	headHeight  = 72
	panelWidth  = 430
	labelWidth  = 96
	barWidth    = 190
	rowHeight   = 19
	panelGap    = 42
	chartWidth  = 2*margin + 2*panelWidth
	libraryFill = "#0969da"
	safeFill    = "#8c959f"
	unsafeFill  = "#e5a3a3"
)

// chart draws a panel of bars for each scenario, two abreast. It brings its own
// background, as an embedded image cannot know the colour of the page.
func chart(results []result) []byte {
	var panels bytes.Buffer
	y := headHeight + margin
	for pair := range slices.Chunk(results, 2) {
		rows := 0
		for i, r := range pair {
			r.drawPanel(&panels, margin+i*panelWidth, y)
			rows = max(rows, len(r.entries))
		}
		y += rows*rowHeight + panelGap
	}
	height := y - margin
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="system-ui, sans-serif" font-size="12" fill="#1f2328">
<title>Attempts answered a second, by scenario and strategy</title>
<rect x="0.5" y="0.5" width="%[3]d" height="%[4]d" rx="8" fill="#fff" stroke="#d1d9e0"/>
<text x="%[5]d" y="32" font-size="17" font-weight="600">Attempts answered a second</text>
<text x="%[5]d" y="52" fill="#59636e">Longer is better. Bars are medians, and lines span the repeats. Each scenario has its own scale.</text>
%[6]s</svg>
`, chartWidth, height, chartWidth-1, height-1, margin, panels.Bytes())
}

func (r result) drawPanel(svg *bytes.Buffer, x, y int) {
	fastest := 1.0
	for _, e := range r.entries {
		fastest = max(fastest, slices.Max(e.rates()))
	}
	scale := barWidth / fastest
	fmt.Fprintf(svg, `<text x="%d" y="%d" font-size="14" font-weight="600">%s</text>`+"\n", x, y, r.name)
	for i, e := range r.entries {
		fill, note, rates := safeFill, "", e.rates()
		switch {
		case each(e, func(t trial) int { return t.doubleBooked }).sum() > 0:
			fill, note = unsafeFill, ", double-books"
		case e.isLibrary():
			fill = libraryFill
		case e.timesCapped() > 0:
			note = ", capped"
		}
		low, high := slices.Min(rates)*scale, slices.Max(rates)*scale
		fmt.Fprintf(svg, `<g transform="translate(%d %d)"><text x="-8" y="11" text-anchor="end">%s</text>`+
			`<rect width="%.1f" height="14" fill="%s"/><path d="M%.1f 7H%.1f" stroke="#1f2328"/>`+
			`<text x="%.1f" y="11">%.0f%s</text></g>`+"\n",
			x+labelWidth, y+10+i*rowHeight, e.name, max(rates.median()*scale, 1), fill, low, high, high+6, rates.median(), note)
	}
}
