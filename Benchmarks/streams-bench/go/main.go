package main

import . "benchmarks/gokit"

func main() {
	RunWorkload(map[string]func() Figure{
		"lines": lines, "short-lines": shortLines, "file-lines": fileLines, "short-file-lines": shortFileLines,
		"writer-file": writeFile, "writer-socket": writeSocket, "connections": connections, "echo-lines": echoLines,
		"run-echo": runEcho, "tls-bulk": tlsBulk, "tls-lines": tlsLines, "tls-handshakes": tlsHandshakes, "http": http,
		"writer-file-64k": writeFileLarge, "writer-socket-64k": writeSocketLarge,
	})
}
