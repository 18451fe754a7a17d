package main

import . "benchmarks/gokit"

func main() {
	RunWorkload(map[string]func() Figure{
		"lines": lines, "short-lines": shortLines, "file-lines": fileLines, "short-file-lines": shortFileLines,
		"write-file": writeFile, "write-socket": writeSocket, "connections": connections, "echo-lines": echoLines,
		"run-echo": runEcho, "tls-bulk": tlsBulk, "tls-lines": tlsLines, "tls-handshakes": tlsHandshakes, "http": http,
		"write-file-64k": writeFileLarge, "write-socket-64k": writeSocketLarge,
	})
}
