// Work that computes, blocks and arrives unevenly, as real programs' does.
package main

import (
	"os"
	"slices"
	"sort"
	"sync"
	"syscall"
	"time"

	. "benchmarks/gokit"
)

// churn stands for computing: about a nanosecond a round, and no compiler can shorten it.
//
//go:noinline
func churn(x uint64, rounds int) uint64 {
	for range rounds {
		x = (x ^ x>>29) * 0x9e3779b97f4a7c15
	}
	return x
}

func milliseconds(want uint64, body func() uint64) Figure {
	return Measure(1_000_000, "ms", int(want), func() int { return int(body()) })
}

func checksum(items, rounds int) (sum uint64) {
	for i := range items {
		sum += churn(uint64(i+1), rounds)
	}
	return sum
}

// stages: a producer and a consumer each compute on every item. They first talk idly, as a service does at start.
func stages(items, rounds int) Figure {
	want := checksum(items, 2*rounds)
	values := make(chan uint64, 16)
	go func() {
		for range 10_000 {
			values <- 0
		}
		for i := range items {
			values <- churn(uint64(i+1), rounds)
		}
	}()
	for range 10_000 {
		<-values
	}
	return milliseconds(want, func() (sum uint64) {
		for range items {
			sum += churn(<-values, rounds)
		}
		return sum
	})
}

// skew: eight long-lived workers. In each of four phases only two of them have work.
func skew() Figure {
	const items, rounds = 500, 100_000
	var inboxes [8]chan uint64
	results := make(chan uint64, 2*items)
	for i := range inboxes {
		inboxes[i] = make(chan uint64, items)
		go func() {
			for x := range inboxes[i] {
				results <- churn(x, rounds)
			}
		}()
	}
	return milliseconds(8*checksum(items, rounds), func() (sum uint64) {
		for _, pair := range [][2]int{{0, 2}, {1, 3}, {4, 5}, {6, 2}} {
			for i := range items {
				inboxes[pair[0]] <- uint64(i + 1)
				inboxes[pair[1]] <- uint64(i + 1)
			}
			for range 2 * items {
				sum += <-results
			}
		}
		return sum
	})
}

// lateness: eight tickers sleep 1 ms at a time while a neighbour holds its thread for 300 ms.
// The figure is the worst lateness of any tick, as the median of five rounds.
func lateness(hold func()) Figure {
	var rounds []float64
	for range 5 {
		var worst [8]time.Duration
		var all sync.WaitGroup
		end := time.Now().Add(400 * time.Millisecond)
		for i := range worst {
			all.Go(func() {
				for time.Now().Before(end) {
					start := time.Now()
					time.Sleep(time.Millisecond)
					worst[i] = max(worst[i], time.Since(start)-time.Millisecond)
				}
			})
		}
		all.Go(func() { time.Sleep(50 * time.Millisecond); hold() })
		all.Wait()
		rounds = append(rounds, max(worst[0], worst[1], worst[2], worst[3], worst[4], worst[5], worst[6], worst[7]).Seconds()*1000)
	}
	sort.Float64s(rounds)
	return Figure{Value: rounds[2], Unit: "ms"}
}

func hog() {
	for start := time.Now(); time.Since(start) < 300*time.Millisecond; {
		churn(1, 100_000)
	}
}

func block() {
	left := syscall.NsecToTimespec(300e6)
	for syscall.Nanosleep(&left, &left) != nil {
	}
}

// tail: sixteen clients each ask their own handler over a socket, and pause for 8 ms between requests. One request in a
// hundred computes for about 20 ms. The figure is the 99th percentile of the others' latency, from when each was due.
func tail() Figure {
	const clients, requests, pause = 16, 100, 8 * time.Millisecond
	var latencies [clients][]time.Duration
	var all sync.WaitGroup
	for i := range clients {
		pair := Must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_NONBLOCK, 0))
		near, far := os.NewFile(uintptr(pair[0]), "near"), os.NewFile(uintptr(pair[1]), "far")
		all.Go(func() {
			message := []byte{0}
			for range requests {
				Must(far.Read(message))
				churn(1, 10_000+int(message[0])*14_000_000)
				Must(far.Write(message))
			}
		})
		all.Go(func() {
			time.Sleep(pause * time.Duration(i) / clients)
			for request := range requests {
				due := time.Now().Add(pause)
				time.Sleep(pause)
				message := []byte{0}
				if request == i*requests/clients {
					message[0] = 1
				}
				Must(near.Write(message))
				Must(near.Read(message))
				if message[0] == 0 {
					latencies[i] = append(latencies[i], time.Since(due))
				}
			}
		})
	}
	all.Wait()
	sorted := slices.Sorted(slices.Values(slices.Concat(latencies[:]...)))
	return Figure{Value: sorted[len(sorted)*99/100].Seconds() * 1000, Unit: "ms"}
}
