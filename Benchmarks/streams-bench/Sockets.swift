import BenchKit
import CoKitLinux
import Foundation

func connectedPair() throws -> (client: TCPConnection, server: TCPConnection) {
    let listener: TCPListener = try TCPListener(host: "127.0.0.1", port: 0)
    return (try TCPConnection.connect(host: "127.0.0.1", port: listener.address.port), try listener.accept())
}

/// Reads to the end.
func countBytes(from stream: any CoStream) throws -> Int {
    var room: [UInt8] = Array(repeating: 0, count: 64 << 10)
    var total: Int = 0
    while case let count:Int = try room.withUnsafeMutableBytes(stream.read(into:)), count > 0 { total += count }
    return total
}

/// Each client sends a line and waits for its server to send it back, over and over.
func exchangeLines(on pairs: [(client: any CoStream, server: any CoStream)], count: Int) throws -> Figure {
    let request: String = "GET some/key/or/other\n"
    let rounds: Int = max(count / pairs.count, 1)
    for (_, server): (any CoStream, any CoStream) in pairs {
        co_launch {
            let reader: CoReader = CoReader(server)
            while let line: String = try reader.line() { try server.write(line + "\n") }
        }
    }
    return try measure(rounds * pairs.count, "ns/trip", expecting: rounds * pairs.count * request.utf8.count) {
        let clients: [Promise<Int>] = pairs.map { (client: any CoStream, _) in
            co_async {
                let reader: CoReader = CoReader(client)
                var total: Int = 0
                for _ in 0..<rounds {
                    try client.write(request)
                    total += (try reader.line() ?? "").utf8.count + 1
                }
                try client.closeWrite()
                return total
            }
        }
        return try Promise.all(clients).await().reduce(0, +)
    }
}

/// Makes connections one at a time. A coroutine for each gives it to `serve`, and `visit` returns the bytes it read.
func timeConnections(
    _ count: Int, serve: @escaping @Sendable (TCPConnection) throws -> Void, visit: (_ port: UInt16) throws -> Int
) throws -> Figure {
    let listener: TCPListener = try TCPListener(host: "127.0.0.1", port: 0)
    co_launch {
        for _ in 0..<count {
            let connection: TCPConnection = try listener.accept()
            co_launch { try serve(connection) }
        }
    }
    return try measure(count, "ns/connection", expecting: count) {
        try (0..<count).reduce(0) { (total: Int, _) in total + (try visit(listener.address.port)) }
    }
}

@Sendable func connections(_ bench: Bench) throws -> Figure {
    try timeConnections(bench.size(4000)) { (connection: TCPConnection) in
        try connection.write("x")
    } visit: { (port: UInt16) in
        try TCPConnection.connect(host: "127.0.0.1", port: port).read()?.count ?? 0
    }
}

@Sendable func echoLines(_ bench: Bench) throws -> Figure {
    try exchangeLines(on: (0..<32).map { _ in try connectedPair() }, count: bench.size(48_000))
}

@Sendable func runEcho(_ bench: Bench) throws -> Figure {
    let count: Int = bench.size(400)
    return try measure(count, "ns/process", expecting: count * 6) {
        try (0..<count).reduce(0) { (total: Int, _) in total + (try CoProcess.run(["echo", "hello"]).output.count) }
    }
}
