package value

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
)

const trials = 20_000

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// edgy returns integers of every size, and often those at the ends of the range.
func edgy[T Integer](random *rand.Rand) T {
	if random.IntN(4) == 0 {
		return T(1)<<(bitSize[T]()-1) + T(random.IntN(3)) - 1
	}
	return T(int64(random.Uint64()) >> random.IntN(64))
}

func bigOf(d Decimal) *big.Int {
	n := new(big.Int).Lsh(big.NewInt(d.Hi), 64)
	return n.Add(n, new(big.Int).SetUint64(d.Lo))
}

func checkArithmetic[T Integer](t *testing.T) {
	random := seeded()
	for range trials {
		a, b := edgy[T](random), edgy[T](random)
		x, y := bigOf(DecimalOf(a)), bigOf(DecimalOf(b))
		for name, op := range map[string]struct {
			ours  func(*Eval, T, T) T
			exact func(z, x, y *big.Int) *big.Int
		}{
			"+": {Add[T], (*big.Int).Add}, "-": {Sub[T], (*big.Int).Sub}, "*": {Mul[T], (*big.Int).Mul},
			"//": {Quo[T], (*big.Int).Quo},
		} {
			var e Eval
			got := op.ours(&e, a, b)
			right := (b != 0 || name != "//") && op.exact(new(big.Int), x, y).Cmp(bigOf(DecimalOf(got))) == 0
			if failed := e.Finish() != nil; failed == right {
				t.Fatalf("%T: %d %s %d = %d, failed: %t", a, a, name, b, got, failed)
			}
		}
	}
}

func TestIntegerArithmeticIsExactOrFails(t *testing.T) {
	checkArithmetic[int8](t)
	checkArithmetic[uint16](t)
	checkArithmetic[int64](t)
	checkArithmetic[uint64](t)
}

func randomDecimal(random *rand.Rand) Decimal {
	size := AbsDecimal(Decimal{Lo: random.Uint64(), Hi: random.Int64()})
	_, rest := size.divide(powers[random.IntN(MaxPrecision+1)])
	return rest.withSign(random.IntN(2) == 0)
}

func ratOf(d Decimal, scale int) *big.Rat {
	return new(big.Rat).SetFrac(bigOf(d), bigOf(powers[scale]))
}

// checkDecimal holds a result to the exact one, rounded half away from zero as big.Rat prints it.
func checkDecimal(t *testing.T, e *Eval, what string, got Decimal, scale int, exact *big.Rat) {
	t.Helper()
	want, err := ParseDecimal(exact.FloatString(scale), MaxPrecision, scale)
	if failed := e.Finish() != nil; failed != (err != nil) || !failed && got != want {
		t.Fatalf("%s = %s (failed: %t), not %s", what, AppendDecimal(nil, got, scale), failed, exact.FloatString(scale))
	}
}

func TestDecimalsAgreeWithBigRat(t *testing.T) {
	random := seeded()
	var e Eval
	for range trials {
		a, b, scale, other := randomDecimal(random), randomDecimal(random), random.IntN(20), random.IntN(19)
		x, y := ratOf(a, scale), ratOf(b, other)
		if text := string(AppendDecimal(nil, a, scale)); text != x.FloatString(scale) {
			t.Fatalf("%s is printed as %s", x.FloatString(scale), text)
		}
		checkDecimal(t, &e, "sum", AddDecimal(&e, a, b), scale, new(big.Rat).Add(x, ratOf(b, scale)))
		checkDecimal(t, &e, "product", MulDecimal(&e, a, b), scale+other, new(big.Rat).Mul(x, y))
		checkDecimal(t, &e, "rescaled", Rescale(&e, a, scale, DecimalType{MaxPrecision, other}), other, x)
		if b != (Decimal{}) {
			whole, rest := new(big.Int).QuoRem(bigOf(a), bigOf(b), new(big.Int))
			checkDecimal(t, &e, "whole quotient", QuoDecimal(&e, a, b), 0, new(big.Rat).SetInt(whole))
			checkDecimal(t, &e, "remainder", RemDecimal(&e, a, b), 0, new(big.Rat).SetInt(rest))
		}
		if got := CompareDecimal(Upscale(a, other), b); got != ratOf(a, 0).Cmp(y) {
			t.Fatalf("%v against %v compares as %d", ratOf(a, 0), y, got)
		}
		if want, _ := x.Float64(); FloatFromDecimal[float64](a, scale) != want {
			t.Fatalf("%v is not the float %v", x, want)
		}
	}
}

func TestFloatsAgreeWithStrconv(t *testing.T) {
	random := seeded()
	for range trials {
		text := string(AppendDecimal(nil, DecimalOf(edgy[int64](random)), random.IntN(20)))
		got, err := ParseFloat[float64](text)
		if want, _ := strconv.ParseFloat(text, 64); err != nil || got != want {
			t.Fatalf("%s is read as %v, %v", text, got, err)
		}
		n := edgy[int64](random)
		f := []float64{float64(n), math.Nextafter(float64(n), 0), float64(n) + 0.5, -1e30}[random.IntN(4)]
		if got := CompareDecimal(RankInt(n),
			RankFloat(f)); got != new(big.Rat).SetInt64(n).Cmp(new(big.Rat).SetFloat64(f)) {
			t.Fatalf("%d against %v compares as %d", n, f, got)
		}
	}
}

func TestParseIntTakesOnlyWholeNumbers(t *testing.T) {
	for text, want := range map[string]int8{
		"-128": -128, "+7": 7, "1.0": 1, "1.20e2": 120, "0e999": 0, "1000e-3": 1, "007": 7,
	} {
		if got, err := ParseInt[int8](text); got != want || err != nil {
			t.Errorf("%q is read as %d, %v", text, got, err)
		}
	}
	for text, want := range map[string]error{
		"128": ErrRange, "1e99": ErrRange, "1.2e2": ErrRounded, "-1.23457E+12": ErrRounded, "1.5": ErrInexact,
		"1e-99": ErrInexact,
		"":      errSyntax, "-": errSyntax, ".": errSyntax, "1e": errSyntax, "0x10": errSyntax, "1,0": errSyntax,
		"--1": errSyntax,
	} {
		if _, err := ParseInt[int8](text); err != want {
			t.Errorf("%q gives %v, not %v", text, err, want)
		}
	}
}
