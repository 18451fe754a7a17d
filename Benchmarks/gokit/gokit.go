// Package gokit is what the Go peers share, as BenchKit is for CoKit's programs.
package gokit

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"
)

// Figure is what one run of a workload yields.
type Figure struct {
	Value float64
	Unit  string
}

// Fail ends the program with that exit status.
func Fail(code int, message ...any) {
	fmt.Fprintln(os.Stderr, message...)
	os.Exit(code)
}

// Must returns value, or ends the program if there is an error.
func Must[T any](value T, err error) T {
	if err != nil {
		Fail(1, err)
	}
	return value
}

// Verify ends the program if a checksum is wrong.
func Verify(got, want int) {
	if got != want {
		Fail(1, "checksum", got, "expected", want)
	}
}

// SumBelow is 0 + 1 + ... + (n-1).
func SumBelow(n int) int { return n * (n - 1) / 2 }

// Measure times body, verifies its checksum and divides the nanoseconds by count.
func Measure(count int, unit string, want int, body func() int) Figure {
	start := time.Now()
	got := body()
	elapsed := time.Since(start)
	Verify(got, want)
	return Figure{float64(elapsed.Nanoseconds()) / float64(count), unit}
}

// RunWorkload is the whole of a peer: `PROGRAM WORKLOAD THREADS` prints "WORKLOAD THREADS VALUE UNIT".
//
// THREADS sets GOMAXPROCS, and the collector keeps its default settings. The exit statuses are BenchKit's.
func RunWorkload(workloads map[string]func() Figure) {
	if len(os.Args) < 3 {
		Fail(2, "usage: WORKLOAD THREADS")
	}
	name, threads := os.Args[1], Must(strconv.Atoi(os.Args[2]))
	workload, found := workloads[name]
	if !found {
		Fail(3, "no workload is named", name)
	}
	runtime.GOMAXPROCS(threads)
	figure := workload()
	fmt.Printf("%s %d %.2f %s\n", name, threads, figure.Value, figure.Unit)
}
