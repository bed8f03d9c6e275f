package machine

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// InStretches calls work for each stretch of size numbers below n, on every core.
func InStretches(n, size int, work func(from, to int)) {
	var taken atomic.Int64
	var cores sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), n/size+1) {
		cores.Go(func() {
			for to := int(taken.Add(int64(size))); to-size < n; to = int(taken.Add(int64(size))) {
				work(to-size, min(to, n))
			}
		})
	}
	cores.Wait()
}
