package main

import . "benchmarks/gokit"

func main() {
	RunWorkload(map[string]func() Figure{"lines": lines, "short-lines": shortLines, "http": http})
}
