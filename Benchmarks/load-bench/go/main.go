// Go's side of the rows under load. Load.swift has CoKit's.
package main

import (
	. "benchmarks/gokit"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

func siblings() Figure {
	const count = 5_000_000
	return Measure(1e6, "ms", SumBelow(count), func() int {
		numbers, total := make(chan int, 64), make(chan int)
		go func() {
			for number := range count {
				numbers <- number
			}
			close(numbers)
		}()
		go func() {
			sum := 0
			for number := range numbers {
				sum += number
			}
			total <- sum
		}()
		return <-total
	})
}

//go:noinline
func churn(state, steps int) int {
	for range steps {
		state = (state ^ state>>29) * 0x2545F4914F6CDD1D
	}
	return state & 0xffff
}

// together runs body for each number below count, each in a goroutine, and returns the results.
func together(count int, body func(int) int) []int {
	results := make([]int, count)
	var all sync.WaitGroup
	for i := range count {
		all.Go(func() { results[i] = body(i) })
	}
	all.Wait()
	return results
}

func forkJoin() Figure {
	const rounds, steps = 1000, 50_000
	want := churn(0, steps) + churn(1, steps) + churn(2, steps) + churn(3, steps)
	return Measure(1000*rounds, "µs/round", rounds*want, func() (sum int) {
		for range rounds {
			for _, result := range together(4, func(seed int) int { return churn(seed, steps) }) {
				sum += result
			}
		}
		return sum
	})
}

// stepsIn finds how much churning takes that long. A goroutine changes threads, so it has no CPU clock to go by.
func stepsIn(length time.Duration) int {
	const steps = 20_000_000
	start := time.Now()
	churn(1, steps)
	return int(steps * length / time.Since(start))
}

func timerBehind() Figure {
	steps := stepsIn(30 * time.Millisecond)
	var isDone atomic.Bool
	lateness := make(chan time.Duration)
	go func() {
		var worst time.Duration
		for !isDone.Load() {
			start := time.Now()
			time.Sleep(time.Millisecond)
			worst = max(worst, time.Since(start)-time.Millisecond)
		}
		lateness <- worst
	}()
	time.Sleep(5 * time.Millisecond)
	together(100, func(int) int { return churn(1, steps) })
	isDone.Store(true)
	return Figure{Value: (<-lateness).Seconds() * 1000, Unit: "ms"}
}

func launchShares() Figure {
	steps := stepsIn(5 * time.Microsecond)
	start := time.Now().Add(20 * time.Millisecond)
	served := together(500, func(int) (count int) {
		time.Sleep(time.Until(start))
		for ; time.Since(start) < 400*time.Millisecond; count++ {
			together(1, func(int) int { return churn(1, steps) })
		}
		return count
	})
	return Figure{Value: float64(slices.Max(served)) / float64(max(slices.Min(served), 1)), Unit: "times"}
}

func main() {
	RunWorkload(map[string]func() Figure{
		"siblings": siblings, "fork-join": forkJoin, "timer-behind": timerBehind, "launch-shares": launchShares,
	})
}
