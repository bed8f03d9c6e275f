package lookup

import "github.com/lookupgen/lookupgen/runtime/internal/arena"

// groups lists the rows of each group, in the order of the table.
type groups struct {
	ends []int32 // in rows, by group
	rows []int32
	// arena may be nil.
	arena *arena.Arena
}

// build groups rows by their numbers, which are below count. Rows with a negative number are in no group.
func (g *groups) build(numbers []int32, count int) {
	g.ends = arena.Resize(g.arena, g.ends, count)
	clear(g.ends)
	for _, number := range numbers {
		if number >= 0 {
			g.ends[number]++
		}
	}
	// Each group's entry is its start for now, and has reached its end when its rows are placed.
	var total int32
	for number, size := range g.ends {
		g.ends[number], total = total, total+size
	}
	g.rows = arena.Resize(g.arena, g.rows, int(total))
	for row, number := range numbers {
		if number >= 0 {
			g.rows[g.ends[number]] = int32(row)
			g.ends[number]++
		}
	}
}

// span returns where a group is in rows.
func (g *groups) span(number int32) (from, to int) {
	if number > 0 {
		from = int(g.ends[number-1])
	}
	return from, int(g.ends[number])
}

func (g *groups) rowsOf(number int32) []int32 {
	from, to := g.span(number)
	return g.rows[from:to]
}
