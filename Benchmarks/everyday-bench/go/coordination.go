package main

import (
	"runtime"
	"strconv"
	"sync"
	"time"

	. "benchmarks/gokit"
)

func asyncAwait() Figure {
	return measureCalls(300_000, 1, 1, func() int {
		result := make(chan int, 1)
		go func() { result <- 1 }()
		return <-result
	})
}

func readLock() Figure {
	var lock sync.RWMutex
	return measureCalls(2_000_000, 8, 1, func() int {
		lock.RLock()
		defer lock.RUnlock()
		return 1
	})
}

func permit() Figure {
	permits := make(chan struct{}, 4)
	return measureCalls(320_000, 16, 1, func() int {
		permits <- struct{}{}
		runtime.Gosched()
		<-permits
		return 1
	})
}

func stringChannel() Figure {
	const count = 1_000_000
	channel := make(chan string, 64)
	return Measure(count, "ns", count*len("message number 1000000"), func() (total int) {
		go func() {
			defer close(channel)
			for number := range count {
				channel <- "message number " + strconv.Itoa(1_000_000+number)
			}
		}()
		for message := range channel {
			total += len(message)
		}
		return total
	})
}

func sleepers() Figure {
	const count = 100_000
	return Measure(count, "ns", SumBelow(count), func() int {
		return sumInParallel(count, func(number int) int {
			time.Sleep(20 * time.Millisecond)
			return number
		})
	})
}
