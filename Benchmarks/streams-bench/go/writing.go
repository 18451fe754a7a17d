// Lines through a bufio.Writer, whose buffer is of the default size or as large as CoKit's.
package main

import (
	"bufio"
	"io"
	"os"
	"strings"

	. "benchmarks/gokit"
)

func writeLines(to io.Writer, size int, thenCount func() int) Figure {
	const blocks = 600_000
	lines, writer := linesOf(usualLengths), bufio.NewWriterSize(to, size)
	return Measure(blocks*len(lines), "ns", blocks*len(strings.Join(lines, "")), func() int {
		for range blocks {
			for _, line := range lines {
				Must(writer.WriteString(line))
			}
		}
		Must(0, writer.Flush())
		return thenCount()
	})
}

// defaultSize makes bufio choose.
const defaultSize, ourSize = 0, 64 << 10

func writeFile() Figure        { return writeToFile(defaultSize) }
func writeFileLarge() Figure   { return writeToFile(ourSize) }
func writeSocket() Figure      { return writeToSocket(defaultSize) }
func writeSocketLarge() Figure { return writeToSocket(ourSize) }

func writeToFile(size int) Figure {
	file := Must(os.CreateTemp("", "go-writer"))
	os.Remove(file.Name())
	return writeLines(file, size, func() int { return int(Must(file.Seek(0, io.SeekEnd))) })
}

func writeToSocket(size int) Figure {
	ends, received := connectedPair(), make(chan int)
	go func() { received <- countBytes(ends.server) }()
	return writeLines(ends.client, size, func() int {
		closeWrite(ends.client)
		return <-received
	})
}
