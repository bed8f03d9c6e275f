package main

import (
	"fmt"
	"os"
	"strings"
)

// result is how many times as fast as its fastest peer a workload's job was.
type result struct {
	name  string
	ratio float64
}

// drawChart writes a bar for each result as SVG. A line marks the peer's speed, and a bar past the edge is cut there.
func drawChart(path string, results []result) error {
	const left, unit, longest, rowHeight, top = 120, 90, 5.0, 22, 34
	var svg strings.Builder
	height := top + rowHeight*len(results) + 8
	fmt.Fprintf(&svg,
		`<svg xmlns="http://www.w3.org/2000/svg" width="630" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="white"/>
<text x="%d" y="20">Times as fast as the fastest peer, whose speed is the line</text>
`, height, left)
	for i, r := range results {
		y, width := top+rowHeight*i, unit*min(r.ratio, longest)
		fmt.Fprintf(&svg,
			`<text x="%d" y="%d" text-anchor="end">%s</text>`+
				`<rect x="%d" y="%d" width="%.0f" height="16" fill="#4477aa"/>`+
				`<text x="%.0f" y="%[2]d">%.1[8]fx</text>`+"\n",
			left-8, y+13, r.name, left, y, width, left+width+6, r.ratio)
	}
	fmt.Fprintf(&svg, `<path d="M%d %dV%d" stroke="black"/></svg>`+"\n", left+unit, top-4, height-4)
	return os.WriteFile(path, []byte(svg.String()), 0o666)
}
