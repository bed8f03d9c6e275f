package machine

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// PaceCollector lets the heap grow by 15% between collections, or if that is more, by 24 MiB, unless GOGC is set.
// A large heap is buffers without pointers, so a collection is cheap and the usual doubling is not. A small one would
// be collected without pause.
func PaceCollector() {
	if _, isSet := os.LookupEnv("GOGC"); !isSet {
		pace(struct{}{})
	}
}

func pace(struct{}) {
	const leastPercent, leastGrowth, leastLive = 15, 24 << 20, 2 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(100*leastGrowth/max(live[0].Value.Uint64(), leastLive), leastPercent)))
	runtime.AddCleanup(new(*byte), pace, struct{}{}) // which the next collection runs
}
