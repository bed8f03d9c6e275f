package value

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestFloatsOfFewPlacesAreSpelledAsAnyOther(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 200_000 {
		f := float64(random.Int64N(int64(math.Pow10(1+random.IntN(16))))) / -math.Pow10(random.IntN(5))
		if random.IntN(4) == 0 && f != 0 {
			f = -math.Nextafter(f, -1e300)
		}
		want := strconv.FormatFloat(f, 'f', -1, 64)
		if !strings.Contains(want, ".") {
			want += ".0"
		}
		if got := string(AppendFloat(nil, f)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
