// Goroutines, channels and iter.Pull.
package main

import (
	"iter"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "benchmarks/gokit"
)

const capacity = 128

func pullSum(body iter.Seq[int]) (sum int) {
	next, stop := iter.Pull(body)
	defer stop()
	for v, ok := next(); ok; v, ok = next() {
		sum += v
	}
	return sum
}

func generator() Figure {
	const n = 10_000_000
	return Measure(n, "ns/value", SumBelow(n), func() int {
		return pullSum(func(yield func(int) bool) {
			for i := 0; i < n && yield(i); i++ {
			}
		})
	})
}

type node struct {
	left, right *node
	value       int
}

// buildTree holds low..<high in order.
func buildTree(low, high int) *node {
	if low == high {
		return nil
	}
	n := &node{value: (low + high) / 2}
	n.left, n.right = buildTree(low, n.value), buildTree(n.value+1, high)
	return n
}

func (n *node) walk(yield func(int) bool) bool {
	return n == nil || n.left.walk(yield) && yield(n.value) && n.right.walk(yield)
}

func treewalk() Figure {
	const nodes, walks = 1<<20 - 1, 5
	root := buildTree(0, nodes)
	runtime.GC()
	return Measure(nodes*walks, "ns/value", walks*SumBelow(nodes), func() (sum int) {
		for range walks {
			sum += pullSum(func(yield func(int) bool) { root.walk(yield) })
		}
		return sum
	})
}

func echo(n int, in <-chan int, out chan<- int) {
	for range n {
		out <- <-in
	}
}

func produce(n int, out chan<- int) {
	for i := range n {
		out <- i
	}
}

func consume(n int, in <-chan int) (sum int) {
	for range n {
		sum += <-in
	}
	return sum
}

func pingpong() Figure {
	const n = 1_000_000
	return Measure(n, "ns/roundtrip", SumBelow(n), func() (sum int) {
		ping, pong := make(chan int), make(chan int)
		go echo(n, ping, pong)
		for i := range n {
			ping <- i
			sum += <-pong
		}
		return sum
	})
}

func pipeline() Figure {
	const n = 5_000_000
	return Measure(n, "ns/value", SumBelow(n), func() int {
		values := make(chan int, capacity)
		go produce(n, values)
		return consume(n, values)
	})
}

func fanin() Figure {
	const each = 1_000_000
	return Measure(4*each, "ns/value", 4*SumBelow(each), func() int {
		values, sums := make(chan int, capacity), make(chan int, 4)
		for range 4 {
			go produce(each, values)
			go func() { sums <- consume(each, values) }()
		}
		return consume(4, sums)
	})
}

func selectFour() Figure {
	const each = 500_000
	return Measure(4*each, "ns/value", 4*SumBelow(each), func() (sum int) {
		var in [4]chan int
		for i := range in {
			in[i] = make(chan int, capacity)
			go produce(each, in[i])
		}
		for range 4 * each {
			var v int
			select {
			case v = <-in[0]:
			case v = <-in[1]:
			case v = <-in[2]:
			case v = <-in[3]:
			}
			sum += v
		}
		return sum
	})
}

func spawn() Figure {
	const waves, width = 1000, 1000
	return Measure(waves*width, "ns/coroutine", waves*SumBelow(width), func() (sum int) {
		results := make([]int, width)
		var group sync.WaitGroup
		for range waves {
			clear(results)
			group.Add(width)
			for i := range width {
				go func() {
					results[i] = i
					group.Done()
				}()
			}
			group.Wait()
			for _, v := range results {
				sum += v
			}
		}
		return sum
	})
}

func skynetNode(parent chan<- int, first, size int) {
	if size == 1 {
		parent <- first
		return
	}
	sums := make(chan int, 10)
	for i := range 10 {
		go skynetNode(sums, first+i*size/10, size/10)
	}
	parent <- consume(10, sums)
}

func skynet() Figure {
	const leaves, nanosPerMilli = 1_000_000, 1_000_000
	return Measure(nanosPerMilli, "ms", SumBelow(leaves), func() int {
		sum := make(chan int, 1)
		go skynetNode(sum, 0, leaves)
		return <-sum
	})
}

// The caller reuses one reply channel, so a call allocates nothing.
func ask() Figure {
	const n = 1_000_000
	type request struct {
		value int
		reply chan<- int
	}
	return Measure(n, "ns/call", SumBelow(n), func() (total int) {
		mailbox, reply := make(chan request, capacity), make(chan int, 1)
		go func() {
			state := 0
			for r := range mailbox {
				state += r.value
				r.reply <- state
			}
		}()
		for i := range n {
			mailbox <- request{i, reply}
			total = <-reply
		}
		close(mailbox)
		return total
	})
}

// The reply is only sent on request, so on one thread every receive parks and
// really arms its timer. One timer is reused.
func timeout() Figure {
	const n = 1_000_000
	return Measure(n, "ns/op", SumBelow(n), func() (sum int) {
		requests, replies := make(chan int, 1), make(chan int, 1)
		go echo(n, requests, replies)
		timer := time.NewTimer(10 * time.Second)
		for i := range n {
			requests <- i
			timer.Reset(10 * time.Second)
			select {
			case v := <-replies:
				timer.Stop()
				sum += v
			case <-timer.C:
				Fail(1, "timed out")
			}
		}
		return sum
	})
}

const parties = 4

// With pausing the holder lets the others run, so they all queue for the lock.
func countTogether(each int, pausing bool) Figure {
	return Measure(parties*each, "ns/lock", parties*SumBelow(each), func() (total int) {
		var lock sync.Mutex
		var group sync.WaitGroup
		group.Add(parties)
		for range parties {
			go func() {
				for i := range each {
					lock.Lock()
					if pausing {
						runtime.Gosched()
					}
					total += i
					lock.Unlock()
				}
				group.Done()
			}()
		}
		group.Wait()
		return total
	})
}

func mutex() Figure { return countTogether(2_000_000, false) }

func mutexHeld() Figure { return countTogether(250_000, true) }

// Go has no broadcast. With one sender and fixed subscribers, a loop over their
// channels does the work, and needs no lock.
func broadcast() Figure {
	const n = 1_000_000
	return Measure(n, "ns/value", parties*SumBelow(n), func() int {
		var subscribers [parties]chan int
		sums := make(chan int, parties)
		for i := range subscribers {
			subscribers[i] = make(chan int, capacity)
			go func() { sums <- consume(n, subscribers[i]) }()
		}
		for i := range n {
			for _, subscriber := range subscribers {
				subscriber <- i
			}
		}
		return consume(parties, sums)
	})
}

// residentBytes is VmRSS plus VmPTE.
func residentBytes() (total int) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		Fail(1, err)
	}
	for line := range strings.Lines(string(status)) {
		if f := strings.Fields(line); len(f) > 1 && (f[0] == "VmRSS:" || f[0] == "VmPTE:") {
			kilobytes, _ := strconv.Atoi(f[1])
			total += kilobytes * 1024
		}
	}
	return total
}

func parked() Figure {
	const n = 1_000_000
	gate := make(chan struct{})
	var sum atomic.Int64
	var started, finished sync.WaitGroup
	started.Add(n)
	finished.Add(n)
	before := residentBytes()
	for i := range n {
		go func() {
			started.Done()
			<-gate
			sum.Add(int64(i))
			finished.Done()
		}()
	}
	started.Wait()
	after := residentBytes()
	close(gate)
	finished.Wait()
	Verify(int(sum.Load()), SumBelow(n))
	return Figure{Value: float64(after-before) / n, Unit: "bytes/coroutine"}
}
