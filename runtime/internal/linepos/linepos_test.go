package linepos

import "testing"

func TestPositionsInLinesKeepTheirOrderAndTheirParts(t *testing.T) {
	var last int64
	for _, want := range [][2]int64{
		{1, 0}, {1, 1 << 50}, {2, 0}, {3, 7}, {4, 0}, {1000, 1 << 40}, {1001, 0}, {1 << 40, 65535}, {1<<40 + 1, 0},
	} {
		position := Of(want[0], want[1])
		if line, before := Split(position); line != want[0] || before != want[1] || position <= last {
			t.Errorf("%v has the position %d, after %d, and comes back as %d and %d", want, position, last,
				line, before)
		}
		last = position
	}
}
