package native

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/runtime/column"
)

// check puts values in one vector, after one that it cannot hold, and gets them back.
func check[V, T any](t *testing.T, codec Codec[V, T], unfit T, values ...T) {
	t.Helper()
	vector := new(V)
	if codec.put(vector, unfit) == nil {
		t.Errorf("%v was taken", unfit)
	}
	for i, value := range values {
		if err := codec.put(vector, value); err != nil || any(vector).(column.Vector).Len() != i+2 ||
			!reflect.DeepEqual(codec.get(vector, i+1), value) {
			t.Errorf("%#v came back as %#v: %v", value, codec.get(vector, i+1), err)
		}
	}
}

func TestValuesComeBackWholeOrAreRefused(t *testing.T) {
	day := time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC)
	check(t, Fixed(Date()), day.Add(time.Hour), day)
	check(t, Pointer(Fixed(Timestamp(3))), new(day.Add(time.Microsecond)), new(day.Add(time.Millisecond)), nil)
	check(t, Fixed(Time()), -time.Second, time.Hour)
	check(t, Fixed(Duration()), time.Nanosecond, -time.Microsecond)
	check(t, Fixed(Decimal(4, 2)), "1.005", "-12.50")
	check(t, Fixed(IP()), netip.Addr{}, netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("::1"))
	check(t, Fixed(CIDR()), netip.MustParsePrefix("10.0.0.1/8"), netip.MustParsePrefix("10.0.0.0/8"))
	check(t, OrNil(Text(JSON())), json.RawMessage("{"), json.RawMessage("[1]"), nil)
	check(t, OrNil(List(Pointer(Text(String())))), []*string{new("\xff")}, []*string{nil, new("a")}, []*string{}, nil)
	check(t, Map(Text(String()), OrNil(Text(Bytes()))), []Entry[string, []byte]{{Key: "\xff"}},
		[]Entry[string, []byte]{{"a", nil}, {"b", []byte{}}})
}
