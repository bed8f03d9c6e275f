package native

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"net/netip"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Scalar converts between the user's type T and the job's type J.
type Scalar[J, T any] struct {
	in  func(T) (J, error)
	out func(J) T
}

// Out converts a job's value to the user's type. The two values share no memory.
func (s Scalar[J, T]) Out(v J) T { return s.out(v) }

// In converts a user's value to the job's type. If the value does not fit, or err is not nil, the row fails.
func (s Scalar[J, T]) In(e *value.Eval, v T, err error) J {
	converted, unfit := s.in(v)
	if err = cmp.Or(err, unfit); err != nil {
		e.Failf("%w", err)
	}
	return converted
}

// Recover is deferred around a user's function, and makes its panic the error of the row.
func Recover(e *value.Eval, function string) {
	if cause := recover(); cause != nil {
		e.Failf("%s panicked: %v", function, cause)
	}
}

// Fixed returns the codec of a scalar of fixed size.
func Fixed[J, T any](s Scalar[J, T]) Codec[column.Fixed[J], T] {
	return Codec[column.Fixed[J], T]{
		put: func(v *column.Fixed[J], value T) error {
			converted, err := s.in(value)
			v.Append(converted)
			return err
		},
		get: func(v *column.Fixed[J], row int) T { return s.out(v.At(row)) },
	}
}

// Text returns the codec of a scalar that is stored as text.
func Text[T any](s Scalar[string, T]) Codec[column.Bytes, T] {
	return Codec[column.Bytes, T]{
		put: func(v *column.Bytes, value T) error {
			converted, err := s.in(value)
			v.Append(converted)
			return err
		},
		get: func(v *column.Bytes, row int) T { return s.out(v.At(row)) },
	}
}

// Plain is a boolean, an integer or a float.
func Plain[T any]() Scalar[T, T] {
	return Scalar[T, T]{func(v T) (T, error) { return v, nil }, func(v T) T { return v }}
}

// Int is an int64 that its user has as an int.
func Int() Scalar[int64, int] {
	return Scalar[int64, int]{func(v int) (int64, error) { return int64(v), nil }, func(v int64) int { return int(v) }}
}

func unless(isFine bool, problem string) error {
	if isFine {
		return nil
	}
	return errors.New(problem)
}

// String is UTF-8.
func String() Scalar[string, string] {
	return Scalar[string, string]{
		func(v string) (string, error) { return v, unless(utf8.ValidString(v), "it is not UTF-8") }, strings.Clone,
	}
}

// Bytes is any bytes.
func Bytes() Scalar[string, []byte] {
	return Scalar[string, []byte]{
		func(v []byte) (string, error) { return value.View(v), nil }, func(v string) []byte { return []byte(v) },
	}
}

// JSON is any JSON value.
func JSON() Scalar[string, json.RawMessage] {
	return Scalar[string, json.RawMessage]{
		func(v json.RawMessage) (string, error) {
			return value.View(v), unless(json.Valid(v) && utf8.Valid(v), "it is not JSON")
		},
		func(v string) json.RawMessage { return []byte(v) },
	}
}

// Decimal is a number's exact digits.
func Decimal(precision, scale int) Scalar[value.Decimal, json.Number] {
	return Scalar[value.Decimal, json.Number]{
		func(v json.Number) (value.Decimal, error) { return value.ParseDecimal(string(v), precision, scale) },
		func(v value.Decimal) json.Number { return json.Number(value.AppendDecimal(nil, v, scale)) },
	}
}

// Duration is whole microseconds. One that is over Go's 292 years comes out as Go's longest.
func Duration() Scalar[int64, time.Duration] {
	const longest = math.MaxInt64 / 1000
	return Scalar[int64, time.Duration]{
		func(v time.Duration) (int64, error) {
			return v.Microseconds(), unless(v%time.Microsecond == 0, "it has a fraction of a microsecond")
		},
		func(v int64) time.Duration { return time.Duration(min(max(v, -longest), longest)) * time.Microsecond },
	}
}

// Time is the time since midnight.
func Time() Scalar[int64, time.Duration] {
	s := Duration()
	return Scalar[int64, time.Duration]{func(v time.Duration) (int64, error) {
		micros, err := s.in(v)
		return micros, cmp.Or(err, unless(v >= 0 && v <= 24*time.Hour, "it is no time of day"))
	}, s.out}
}

// UUID is a UUID of any version.
func UUID() Scalar[value.UUID, uuid.UUID] {
	return Scalar[value.UUID, uuid.UUID]{
		func(v uuid.UUID) (value.UUID, error) { return value.UUID(v), nil },
		func(v value.UUID) uuid.UUID { return uuid.UUID(v) },
	}
}

// IP is an address without a zone.
func IP() Scalar[value.IP, netip.Addr] {
	return Scalar[value.IP, netip.Addr]{
		func(v netip.Addr) (value.IP, error) {
			return value.IPOf(v), unless(v.IsValid() && v.Zone() == "", "it is no address, or has a zone")
		},
		value.IP.Addr,
	}
}

// CIDR is a network.
func CIDR() Scalar[value.CIDR, netip.Prefix] {
	return Scalar[value.CIDR, netip.Prefix]{
		func(v netip.Prefix) (value.CIDR, error) {
			return value.CIDR{
				First: value.IPOf(v.Addr()), Bits: uint8(v.Bits()),
			}, unless(v.IsValid() && v == v.Masked(), "it is no network")
		},
		func(v value.CIDR) netip.Prefix { return netip.PrefixFrom(v.First.Addr(), int(v.Bits)) },
	}
}
