// Lines from a pipe and from a file.
package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"

	. "benchmarks/gokit"
)

var (
	usualLengths = []int{72, 0, 35, 118, 9, 64, 51, 90}
	shortLengths = []int{7, 3, 12, 5, 9, 1, 6, 8}
)

func lines() Figure          { return scanPipe(usualLengths) }
func shortLines() Figure     { return scanPipe(shortLengths) }
func fileLines() Figure      { return scanFile(usualLengths) }
func shortFileLines() Figure { return scanFile(shortLengths) }

// linesOf gives lines of these lengths, each with its end.
func linesOf(lengths []int) (lines []string) {
	for _, length := range lengths {
		lines = append(lines, strings.Repeat("x", length)+"\n")
	}
	return lines
}

// lastLine makes each line a real string. The compiler would build none just to take its length.
var lastLine string

// scan returns the number of bytes. The buffer is as large as CoKit's.
func scan(from io.Reader) (total int) {
	scanner := bufio.NewScanner(from)
	scanner.Buffer(make([]byte, 64<<10), 1<<20)
	for scanner.Scan() {
		lastLine = scanner.Text()
		total += len(lastLine) + 1
	}
	return total
}

// scanPipe reads from a child that repeats a block of lines of these lengths.
func scanPipe(lengths []int) Figure {
	const blocks = 1_000_000
	block := strings.Join(linesOf(lengths), "")
	size := blocks * len(block)
	child := exec.Command("sh", "-c", `yes "$0" | head -c "$1"`, block[:len(block)-1], strconv.Itoa(size))
	pipe := Must(child.StdoutPipe())
	Must(0, child.Start())
	defer child.Wait()
	return Measure(blocks*len(lengths), "ns", size, func() int { return scan(pipe) })
}

// scanFile reads a cached file that repeats such a block.
func scanFile(lengths []int) Figure {
	const blocks = 400_000
	file := Must(os.CreateTemp("", "go-lines"))
	defer os.Remove(file.Name())
	size := Must(file.WriteString(strings.Repeat(strings.Join(linesOf(lengths), ""), blocks)))
	return Measure(blocks*len(lengths), "ns", size, func() int { return scan(Must(os.Open(file.Name()))) })
}
