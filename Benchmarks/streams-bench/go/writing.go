// Lines through a bufio.Writer whose buffer is as large as CoKit's.
package main

import (
	"bufio"
	"io"
	"os"
	"strings"

	. "benchmarks/gokit"
)

func writeLines(to io.Writer, thenCount func() int) Figure {
	const blocks = 600_000
	lines, writer := linesOf(usualLengths), bufio.NewWriterSize(to, 64<<10)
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

func writeFile() Figure {
	file := Must(os.CreateTemp("", "go-writer"))
	os.Remove(file.Name())
	return writeLines(file, func() int { return int(Must(file.Seek(0, io.SeekEnd))) })
}

func writeSocket() Figure {
	ends, received := connectedPair(), make(chan int)
	go func() { received <- countBytes(ends.server) }()
	return writeLines(ends.client, func() int {
		closeWrite(ends.client)
		return <-received
	})
}
