package native

import (
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/runtime/value"
)

func TestInfiniteTimesComeBackAsTheyWent(t *testing.T) {
	tokyo := value.MustZone("Asia/Tokyo")
	for sign, want := range map[int64]time.Time{1: Infinity(), -1: NegativeInfinity()} {
		if int64(want.Compare(Date().Out(int32(sign)*(value.InfiniteDate-1)))) != sign {
			t.Errorf("%v is not beyond every date", want)
		}
		var e value.Eval
		days := int32(sign) * value.InfiniteDate
		if out := Date().Out(days); !out.Equal(want) || Date().In(&e, out, nil) != days {
			t.Errorf("the date %d comes out as %v", days, out)
		}
		for _, s := range []Scalar[int64, time.Time]{Timestamp(0), Timestamp(6), Timestamptz(3)} {
			ticks := sign * value.Infinity
			if out := s.Out(ticks); !out.Equal(want) || s.In(&e, out.In(tokyo), nil) != ticks {
				t.Errorf("the timestamp %d comes out as %v", ticks, out)
			}
		}
		if err := e.Finish(); err != nil {
			t.Error(err)
		}
		Timestamp(9).In(&e, want, nil)
		if e.Finish() == nil {
			t.Errorf("nine digits take %v", want)
		}
	}
}
