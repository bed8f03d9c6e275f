package a

func read() (int, error) { return 0, nil }
func flush() error       { return nil }

func allowed(n int, err error, found bool, counts map[int]int) {
	if m := n + 1; found {
		_ = m
	}
	if err = flush(); err != nil {
	}
	if counts[0], err = read(); err != nil {
	}
	if n, found = counts[n]; !found {
	}
	switch m := n + 1; m {
	}
}

func hidden(n int, err error, found bool, counts map[int]int, value any, s struct{ err error }) {
	if counts[n] = 1; found { // want "hides a write"
	}
	if n = 1; n > 0 { // want "hides a write"
	}
	if err = flush(); found { // want "hides a write"
	}
	if n, err = 1, flush(); err != nil { // want "hides a write"
	}
	if n, err = read(); n > 0 { // want "hides a write"
	}
	if n, s.err = read(); s.err != nil { // want "hides a write"
	}
	if n += 2; n > 0 { // want "hides a write"
	}
	if found {
	} else if n++; n > 0 { // want "hides a write"
	}
	if flush(); found { // want "hides a write"
	}
	switch err = flush(); { // want "hides a write"
	case err != nil:
	}
	switch n = 1; value.(type) { // want "hides a write"
	}
}
