import BenchKit
import ClientLibraries
import CoNonblocking
import Foundation

/// Unchecked, since each belongs to one client at a time.
private struct Redis: @unchecked Sendable {
    let context: UnsafeMutablePointer<redisContext>

    init() {
        let port: Int32 = ProcessInfo.processInfo.environment["REDIS_PORT"].flatMap { Int32($0) } ?? 0
        guard port > 0 else { fail(2, "REDIS_PORT is not set") }
        context = redisConnect("127.0.0.1", port)
        verify(Int(context.pointee.err), 0)
    }

    /// The length of the answer, which is 4.
    func ping() -> Int {
        let command: StaticString = "PING"
        var word: UnsafePointer<CChar>? = UnsafeRawPointer(command.utf8Start).assumingMemoryBound(to: CChar.self)
        guard let reply: UnsafeMutableRawPointer = redisCommandArgv(context, 1, &word, nil) else { return 0 }
        defer { freeReplyObject(reply) }
        return Int(reply.assumingMemoryBound(to: redisReply.self).pointee.len)
    }
}

private func processorNanoseconds() -> Int {
    var time: timespec = timespec()
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time)
    return time.tv_sec * 1_000_000_000 + time.tv_nsec
}

/// `runClients` makes that many requests on each connection, and returns the sum of their lengths.
private func processorTime(_ bench: Bench, _ runClients: ([Redis], Int) throws -> Int) rethrows -> Figure {
    let clients: [Redis] = (0..<bench.size(500)).map { _ in Redis() }
    defer { for client: Redis in clients { redisFree(client.context) } }
    let each: Int = bench.size(200)
    let start: Int = processorNanoseconds()
    verify(try runClients(clients, each), 4 * each * clients.count)
    return Figure(value: Double(processorNanoseconds() - start) / Double(each * clients.count), unit: "ns")
}

private func inCoroutines(_ bench: Bench, _ ask: @escaping @Sendable (Redis) throws -> Int) throws -> Figure {
    try processorTime(bench) { clients, each in
        try clients.co_map(limit: clients.count) { client in
            try (0..<each).reduce(0) { sum, _ in try sum + ask(client) }
        }.reduce(0, +)
    }
}

func hiredisInScopes(_ bench: Bench) throws -> Figure {
    try inCoroutines(bench) { client in try co_nonblocking { client.ping() } }
}

func hiredisOnBlockingThreads(_ bench: Bench) throws -> Figure {
    try inCoroutines(bench) { client in try co_blocking { client.ping() }.await() }
}

func hiredisOnThreads(_ bench: Bench) throws -> Figure {
    try processorTime(bench) { clients, each in
        let sums: [Promise<Int>] = clients.map { client in
            let sum: Promise<Int> = Promise()
            Thread.detachNewThread { sum.fulfill((0..<each).reduce(0) { sum, _ in sum + client.ping() }) }
            return sum
        }
        return try sums.reduce(0) { try $0 + $1.await() }
    }
}
