package value

import "testing"

func TestALengthCountsFromAStartBeforeTheText(t *testing.T) {
	for start, want := range map[int64]string{-5: "", -3: "a", -2: "ab", 0: "a"} {
		if got := Substr("ab", start, 2); got != want {
			t.Errorf("from %d it is %q, not %q", start, got, want)
		}
	}
}
