package key

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// checkOrder holds an encoding to compare, ascending and descending, with more parts after it.
func checkOrder[T any](t *testing.T, encode func([]byte, T) []byte, compare func(a, b T) int, values ...T) {
	t.Helper()
	for _, a := range values {
		for _, b := range values {
			want := compare(a, b)
			up := bytes.Compare(append(encode(nil, a), 0xFF), append(encode(nil, b), 0))
			down := bytes.Compare(Descend(encode([]byte{7}, a), 1), Descend(encode([]byte{7}, b), 1))
			if up != cmp.Or(want, 1) || down != -want {
				t.Errorf("%v against %v: %d ascending and %d descending, for %d", a, b, up, down, want)
			}
		}
	}
}

func TestEncodingsSortAsValuesDo(t *testing.T) {
	checkOrder(t, AppendInt[int8], cmp.Compare, -128, -1, 0, 1, 127)
	checkOrder(t, AppendInt[int64], cmp.Compare, math.MinInt64, -256, -1, 0, 255, math.MaxInt64)
	checkOrder(t, AppendInt[uint32], cmp.Compare, 0, 1, 1<<31, math.MaxUint32)
	checkOrder(t, AppendFloat[float64], value.CompareFloat, math.Inf(-1), -1, -5e-324, math.Copysign(0, -1), 0, 2,
		math.Inf(1), math.NaN(), -math.NaN())
	checkOrder(t, AppendString, strings.Compare, "", "\x00", "\x00\x00", "\x00\x01", "\x00\xff", "\x01", "a", "a\x00",
		"a\x00b", "ab", "\xff")
	checkOrder(t, AppendBool, value.CompareBool, false, true)
	checkOrder(t, AppendDecimal, value.CompareDecimal, value.Decimal{Hi: -2}, value.DecimalOf(int8(-1)),
		value.Decimal{}, value.Decimal{Lo: 1 << 63}, value.Decimal{Hi: 1})
	var networks []value.CIDR
	for _, text := range []string{
		"0.0.0.0/0", "10.0.0.0/8", "10.0.0.0/16", "255.0.0.1", "::/0", "::1", "2001:db8::/32",
	} {
		network, err := value.ParseCIDR(text)
		if err != nil {
			t.Fatal(err)
		}
		networks = append(networks, network)
	}
	checkOrder(t, AppendCIDR, value.CompareCIDR, networks...)
}

func TestIndexAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var index Index
	for _, add := range []func(*Batch, int64){
		func(b *Batch, n int64) { b.Word(IntWord(n - 50)) },
		func(b *Batch, n int64) { b.Word(IntWord(n * 37)) },
		func(b *Batch, n int64) { b.Word(IntWord(n << 40)) },
		func(b *Batch, n int64) { b.End(AppendString(b.Begin(), strings.Repeat("x", int(n)))) },
		// These are packed. The longest fills its slot, and some that are only asked for would not fit.
		func(b *Batch, n int64) {
			b.End(AppendInt(AppendString(b.Begin(), strings.Repeat("x", int(n/4+n/96))), uint8(n%4)))
		},
	} {
		for _, rows := range []int{0, 1, 30, 2000} {
			// 0 stands for NULL.
			fill := func(rows int, most int64) (b *Batch, numbers []int64) {
				b = new(Batch)
				for range rows {
					numbers = append(numbers, random.Int64N(most))
					if numbers[len(numbers)-1] == 0 {
						b.Null()
					} else {
						add(b, numbers[len(numbers)-1])
					}
				}
				return b, numbers
			}
			table, stored := fill(rows, 100)
			first := map[int64]int32{0: NullKey}
			for row, got := range index.Build(table, nil) {
				if _, seen := first[stored[row]]; !seen {
					first[stored[row]] = int32(row)
				}
				if got != first[stored[row]] {
					t.Fatalf("row %d is first at %d, not %d", row, got, first[stored[row]])
				}
			}
			probes, asked := fill(500, 200)
			for row, got := range index.Find(probes, nil) {
				if want, found := first[asked[row]]; found && got != want || !found && got != Miss {
					t.Fatalf("%d is found at %d", asked[row], got)
				}
			}
		}
	}
}

func TestCodedStringsFindWhatFlatOnesDo(t *testing.T) {
	texts := rapid.SliceOfN(rapid.SampledFrom([]string{"", "a", "a\x00", "b", "a key that is longer than a brief"}), 1,
		5)
	rapid.Check(t, func(t *rapid.T) {
		var index Index
		var probes Batch
		var coded column.Bytes
		for range 6 {
			if coded.Dict == nil || rapid.Bool().Draw(t, "new dictionary") {
				coded.Dict = new(column.Bytes)
				for _, text := range texts.Draw(t, "dictionary") {
					coded.Dict.Append(text)
				}
			}
			indexed, table := texts.Draw(t, "indexed"), new(Batch)
			for _, text := range indexed {
				table.End(AppendString(table.Begin(), text))
			}
			index.Build(table, nil)
			coded.Codes = rapid.SliceOfN(rapid.Int32Range(0, int32(coded.Dict.Len()-1)), 2, 6).Draw(t, "codes")
			var untimed column.Nulls
			untimed.SetNull(1)
			probes.Reset()
			probes.Strings(&coded, &untimed)
			for row, got := range index.Find(&probes, nil) {
				want := int32(slices.Index(indexed, coded.At(row)))
				if row == 1 {
					want = NullKey
				}
				if got != want {
					t.Fatalf("%q in %q: got %d, want %d", coded.At(row), indexed, got, want)
				}
			}
		}
	})
}
