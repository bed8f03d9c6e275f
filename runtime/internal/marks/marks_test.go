package marks

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestVectorsAgreeWithTheirPortableTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		class := rapid.Make[Class]().Draw(t, "class")
		text := rapid.SliceOfN(rapid.Byte(), rapid.IntRange(0, 300).Draw(t, "length"), 300).Draw(t, "text")
		var found Marks
		found.Find("stale marks, which must not show through in what is found next, nor past its end", Class{More: 255})
		found.Find(string(text), class)
		want := make([]uint64, len(found.words))
		findPortably(want, text, class)
		if !slices.Equal(found.words, want) {
			t.Fatalf("got %x, want %x", found.words, want)
		}
		for i := range text {
			next := slices.IndexFunc(text[i:], class.Has)
			if next < 0 || next > Reach {
				next = Reach
			}
			if got := found.Near(i); got != i+next {
				t.Fatalf("Near(%d) = %d, want %d", i, got, i+next)
			}
		}
	})
}
