package value

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

// randomFraction draws an expression, and returns its value as a fraction and as math/big has it.
// Small operands are frequent, so that ties and equal values are too.
func randomFraction(random *rand.Rand, e *Eval, depth int) (Fraction, *big.Rat) {
	if depth == 0 {
		digits, scale := DecimalOf(random.Int64N(41)-20), random.IntN(3)
		if random.IntN(2) == 0 {
			digits, scale = randomDecimal(random), random.IntN(MaxPrecision+1)
		}
		return FractionOf(digits, scale), ratOf(digits, scale)
	}
	a, x := randomFraction(random, e, random.IntN(depth))
	b, y := randomFraction(random, e, depth-1)
	switch operation := random.IntN(9); {
	case operation == 0:
		return NegFraction(e, b), y.Neg(y)
	case operation == 1:
		return AbsFraction(e, b), y.Abs(y)
	case operation == 2:
		return SubFraction(e, a, b), x.Sub(x, y)
	case operation == 3:
		return MulFraction(e, a, b), x.Mul(x, y)
	case operation == 4 || y.Sign() == 0:
		return AddFraction(e, a, b), x.Add(x, y)
	case operation == 5:
		quotient := new(big.Rat).Quo(x, y)
		quotient.SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
		return RemFraction(e, a, b), x.Sub(x, y.Mul(y, quotient))
	}
	return DivFraction(e, a, b), x.Quo(x, y)
}

func floorOf(x *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom()))
}

func TestFractionsAreRoundedOnce(t *testing.T) {
	random := seeded()
	var e, rounding Eval
	for range trials {
		f, exact := randomFraction(random, &e, random.IntN(5))
		places := []int{0, 1, 2, 18, random.IntN(MaxPrecision + 1)}[random.IntN(5)]
		checkDecimal(t, &rounding, "rounded", RoundFraction(&rounding, f, places, MaxPrecision), places, exact)

		unit := ratOf(powers[places], 0)
		units, _ := new(big.Rat).SetString(new(big.Rat).Quo(exact, unit).FloatString(0))
		checkDecimal(t, &rounding, "rounded to tens", RoundFraction(&rounding, f, -places, MaxPrecision), 0,
			units.Mul(units, unit))

		checkDecimal(t, &rounding, "floor", FloorFraction(&rounding, f, MaxPrecision), 0, floorOf(exact))
		ceiling := floorOf(new(big.Rat).Neg(exact))
		checkDecimal(t, &rounding, "ceiling", CeilFraction(&rounding, f, MaxPrecision), 0, ceiling.Neg(ceiling))

		if want, _ := exact.Float64(); FloatFromFraction[float64](&e, f) != want && math.Abs(want) > 0x1p-1022 {
			t.Fatalf("%v is not the float64 %v", exact, want)
		}
		if want, _ := exact.Float32(); FloatFromFraction[float32](&e, f) != want {
			t.Fatalf("%v is not the float32 %v", exact, want)
		}
		if err := e.Finish(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFractionsAndTheirKeysCompareExactly(t *testing.T) {
	random := seeded()
	var e Eval
	for range trials {
		a, x := randomFraction(random, &e, random.IntN(4))
		b, y := randomFraction(random, &e, random.IntN(4))
		switch choice := random.IntN(4); {
		case choice == 0 && y.Sign() != 0: // the same value in other terms
			b, y = DivFraction(&e, MulFraction(&e, a, b), b), x
		case choice == 1: // a value very near
			b = AddFraction(&e, a, MulFraction(&e, b, FractionOf(one, MaxPrecision)))
			y.Add(x, y.Mul(y, ratOf(one, MaxPrecision)))
		}
		order, keyOrder := CompareFraction(&e, a, b), strings.Compare(FractionKey(&e, a), FractionKey(&e, b))
		if want := x.Cmp(y); int(order) != want || keyOrder != want || e.Finish() != nil {
			t.Fatalf("%v against %v compares as %d, and by keys as %d", x, y, order, keyOrder)
		}
	}
}

func TestKeysOfVeryLongTermsKeepTheirOrder(t *testing.T) {
	var e Eval
	smaller := FractionOf(one, 0)
	for range 700 {
		larger := MulFraction(&e, smaller, FractionOf(DecimalOf[int8](11), 0))
		if FractionKey(&e, smaller) >= FractionKey(&e, larger) {
			t.Fatalf("the key of %v is not above that of an eleventh of it", &e.widen(larger).num)
		}
		smaller = larger
	}
}

func TestDividingByAZeroFractionFails(t *testing.T) {
	var e Eval
	huge := FractionOf(powers[37], 0)
	huge = MulFraction(&e, huge, huge)
	for _, divide := range []func(*Eval, Fraction, Fraction) Fraction{DivFraction, RemFraction} {
		var row Eval
		RoundFraction(&row, divide(&row, huge, SubFraction(&e, huge, huge)), 2, 9)
		if err := row.Finish(); err == nil || !strings.Contains(err.Error(), "division by zero") {
			t.Errorf("the error is %v", err)
		}
	}
}

// convert computes round(amount * (to / from), 2), with every operand at one scale.
func convert(e *Eval, amount, to, from Decimal) Decimal {
	const scale = 4
	rate := DivFraction(e, FractionOf(to, scale), FractionOf(from, scale))
	return RoundFraction(e, MulFraction(e, FractionOf(amount, scale), rate), 2, MaxPrecision)
}

func TestFractionsAllocateNothingForARow(t *testing.T) {
	var e Eval
	for _, digits := range []int{8, 30} {
		operand := powers[digits].plus(DecimalOf[int8](7))
		allocations := testing.AllocsPerRun(100, func() {
			converted := convert(&e, operand, operand, powers[digits-1].plus(one))
			if err := e.Finish(); err != nil || converted == (Decimal{}) {
				t.Fatal(converted, err)
			}
		})
		if allocations > 0 {
			t.Errorf("operands of %d digits take %v allocations", digits, allocations)
		}
	}
}

func BenchmarkConversion(b *testing.B) {
	for name, digits := range map[string]int{"narrow": 8, "wide": 30} {
		b.Run(name, func(b *testing.B) {
			var e Eval
			for b.Loop() {
				convert(&e, powers[digits].plus(one), powers[digits], powers[digits-1].plus(one))
				_ = e.Finish()
			}
		})
	}
}
