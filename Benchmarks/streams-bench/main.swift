// Workloads on files, pipes, sockets and TLS. The files in go/ do the same work.
import BenchKit

runWorkload(from: [
    "lines": lines, "short-lines": shortLines, "file-lines": fileLines, "short-file-lines": shortFileLines,
    "write-file": writeFile, "write-socket": writeSocket, "connections": connections, "echo-lines": echoLines,
    "run-echo": runEcho, "tls-bulk": tlsBulk, "tls-lines": tlsLines, "tls-handshakes": tlsHandshakes,
    "write-file-64k": writeFile, "write-socket-64k": writeSocket,
])
