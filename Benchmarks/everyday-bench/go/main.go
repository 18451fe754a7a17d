// The calls that programs make all day.
package main

import (
	"os"
	"sync"
	"sync/atomic"

	. "benchmarks/gokit"
)

func main() {
	RunWorkload(map[string]func() Figure{
		"async-await": asyncAwait, "read-lock": readLock, "permit": permit, "string-channel": stringChannel,
		"sleepers": sleepers, "write-file": writeFile, "file-exists": fileExists, "attributes": attributes,
		"json-decode": jsonDecode, "json-encode": jsonEncode, "walk": walk,
		"search":       func() Figure { return search(matchesInWholeFile) },
		"search-lines": func() Figure { return search(matchesByLines) },
		"read-file":    func() Figure { return readFiles(40_000, 1) },
		"read-files":   func() Figure { return readFiles(64_000, 32) },
		"http-get":     func() Figure { return get(3000, 1) },
		"http-gets":    func() Figure { return get(9600, 32) },
	})
}

// setting is what rows.py has prepared, by the name of its environment variable.
func setting(name string) string { return os.Getenv("EVERYDAY_" + name) }

// measureCalls times count calls, shared evenly among goroutines. Each call must return want.
func measureCalls(count, callers, want int, call func() int) Figure {
	Verify(call(), want)
	return Measure(count, "ns", count*want, func() int {
		return sumInParallel(callers, func(int) (sum int) {
			for range count / callers {
				sum += call()
			}
			return sum
		})
	})
}

func sumInParallel(count int, body func(int) int) int {
	var total atomic.Int64
	var group sync.WaitGroup
	for number := range count {
		group.Go(func() { total.Add(int64(body(number))) })
	}
	group.Wait()
	return int(total.Load())
}
