import BenchKit
import ClientLibraries
import CoNonblocking

/// Unchecked, since each belongs to one client at a time.
struct Database: @unchecked Sendable {
    let handle: OpaquePointer?
}

private let query: String = "select 1 from pg_sleep(0.05)"

/// Frees the result.
private func countRows(_ result: OpaquePointer?) -> Int {
    defer { PQclear(result) }
    return Int(PQntuples(result))
}

func queryInScope(_ database: Database) throws -> Int {
    try co_nonblocking { countRows(PQexec(database.handle, query)) }
}

func queryOnBlockingThread(_ database: Database) throws -> Int {
    try co_blocking { countRows(PQexec(database.handle, query)) }.await()
}

/// libpq's asynchronous interface. The query is too short for sending it to wait.
func queryByHand(_ database: Database) throws -> Int {
    guard PQsendQuery(database.handle, query) == 1 else { return 0 }
    var rows: Int = 0
    while true {
        while PQisBusy(database.handle) == 1 {
            try co_wait(readable: PQsocket(database.handle))
            guard PQconsumeInput(database.handle) == 1 else { return 0 }
        }
        guard let result: OpaquePointer = PQgetResult(database.handle) else { return rows }
        rows += countRows(result)
    }
}

func postgres(_ bench: Bench, by ask: @escaping @Sendable (Database) throws -> Int) throws -> Figure {
    let queries: Int = bench.size(10)
    let databases: [Database] = try (0..<bench.size(200)).co_map(limit: 32) { _ in
        let database: Database = try co_nonblocking { Database(handle: PQconnectdb("")) }
        verify(try ask(database), 1)  // a server's first query is slow
        return database
    }
    defer { for database: Database in databases { PQfinish(database.handle) } }
    let requests: Int = databases.count * queries
    let each: Figure = try measure(requests, "ns", expecting: requests) {
        try databases.co_map(limit: databases.count) { database in
            try (0..<queries).reduce(0) { rows, _ in try rows + ask(database) }
        }.reduce(0, +)
    }
    return Figure(value: 1e9 / each.value, unit: "requests/s")
}
