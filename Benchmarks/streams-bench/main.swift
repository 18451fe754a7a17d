// Workloads on files, pipes, sockets and TLS. The files in go/ do the same work.
import BenchKit

runWorkload(from: [
    "lines": lines, "short-lines": shortLines, "file-lines": fileLines, "short-file-lines": shortFileLines,
    "writer-file": writeFile, "writer-socket": writeSocket, "connections": connections, "echo-lines": echoLines,
    "run-echo": runEcho, "tls-bulk": tlsBulk, "tls-lines": tlsLines, "tls-handshakes": tlsHandshakes,
    "writer-file-64k": writeFile, "writer-socket-64k": writeSocket,
])
