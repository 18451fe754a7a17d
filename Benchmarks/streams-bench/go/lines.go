// Lines from a pipe.
package main

import (
	"bufio"
	"os/exec"
	"strconv"
	"strings"

	. "benchmarks/gokit"
)

func lines() Figure      { return scanLines(72, 0, 35, 118, 9, 64, 51, 90) }
func shortLines() Figure { return scanLines(7, 3, 12, 5, 9, 1, 6, 8) }

// lastLine makes each line a real string. The compiler would build none just to take its length.
var lastLine string

// scanLines reads from a child that repeats a block of lines of these lengths. The buffer is as large as CoKit's.
func scanLines(lengths ...int) Figure {
	const blocks = 1_000_000
	var block []string
	for _, length := range lengths {
		block = append(block, strings.Repeat("x", length))
	}
	text := strings.Join(block, "\n")
	size := blocks * (len(text) + 1)
	child := exec.Command("sh", "-c", `yes "$0" | head -c "$1"`, text, strconv.Itoa(size))
	pipe, err := child.StdoutPipe()
	if err != nil {
		Fail(1, err)
	}
	if err := child.Start(); err != nil {
		Fail(1, err)
	}
	defer child.Wait()
	return Measure(blocks*len(lengths), "ns", size, func() (total int) {
		scanner := bufio.NewScanner(pipe)
		scanner.Buffer(make([]byte, 64<<10), 1<<20)
		for scanner.Scan() {
			lastLine = scanner.Text()
			total += len(lastLine) + 1
		}
		return total
	})
}
