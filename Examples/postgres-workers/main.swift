// Twenty workers share four PostgreSQL connections, through libpq's ordinary blocking calls. No thread waits for the
// database, and every job has a deadline. PGHOST, PGUSER and libpq's other variables say where the server is.
import CoNonblocking
import Glibc
import LibPQ

struct DatabaseError: Error, CustomStringConvertible {
    let description: String
}

/// Any number of coroutines may use a connection, one after the other, which is what the pool ensures.
final class Connection {
    private var handle: OpaquePointer?

    /// The handle is stored inside the scope, which throws instead of returning a value once a deadline has passed.
    init() throws {
        // libpq only stops waiting at a deadline. This makes the server, too, drop a query whose client has gone.
        try co_nonblocking { handle = PQconnectdb("options='-c client_connection_check_interval=1000'") }
        guard PQstatus(handle) == CONNECTION_OK else { throw lastError }
    }

    deinit {
        PQfinish(handle)
    }

    /// The first column of the first row.
    func value(of query: String, _ parameters: String...) throws -> String {
        let copies: [UnsafeMutablePointer<CChar>?] = parameters.map { strdup($0) }
        defer { for copy: UnsafeMutablePointer<CChar>? in copies { free(copy) } }
        let values: [UnsafePointer<CChar>?] = copies.map { UnsafePointer($0) }
        return try co_nonblocking {
            let result: OpaquePointer? = PQexecParams(handle, query, Int32(values.count), nil, values, nil, nil, 0)
            defer { PQclear(result) }
            guard PQresultStatus(result) == PGRES_TUPLES_OK else { throw lastError }
            guard let text: UnsafeMutablePointer<CChar> = PQgetvalue(result, 0, 0) else {
                throw DatabaseError(description: "the query gave no row")
            }
            return String(cString: text)
        }
    }

    private var lastError: DatabaseError {
        DatabaseError(description: String(String(cString: PQerrorMessage(handle)).prefix { $0 != "\n" }))
    }
}

enum Outcome {
    case answer(Int)
    case tooSlow
}

/// Squares a number in the database. Every fiftieth job is a query that would run for an hour.
func work(on job: Int, with pool: CoResourcePool<Connection>) throws -> Outcome {
    let seconds: String = job % 50 == 0 ? "3600" : "0.01"
    do {
        // A connection that has timed out is in the middle of a query. The pool drops it, and makes another.
        return try pool.withResource { connection in
            let text: String = try co_timeout(.seconds(2)) {
                try connection.value(of: "select $1::int * $1::int from pg_sleep($2)", String(job), seconds)
            }
            guard let square: Int = Int(text) else { throw DatabaseError(description: "\(text) is no number") }
            return .answer(square)
        }
    } catch CoError.timedOut {
        return .tooSlow
    }
}

func runJobs() throws {
    let pool: CoResourcePool<Connection> = CoResourcePool(
        limit: 4, make: { try co_timeout(.seconds(10)) { try Connection() } },
        destroy: { _ in })  // releasing a Connection closes it
    defer { pool.close() }

    let jobs: ClosedRange<Int> = 1...100
    let outcomes: [Outcome] = try jobs.co_map(limit: 20) { try work(on: $0, with: pool) }

    var sum: Int = 0
    for (job, outcome): (Int, Outcome) in zip(jobs, outcomes) {
        switch outcome {
        case .answer(let square): sum += square
        case .tooSlow: print("job \(job) was stopped at its deadline")
        }
    }
    print("the other squares add up to \(sum)")
}

do {
    try co_run(runJobs)
} catch {
    let message: String = "postgres-workers: \(error)\n"
    _ = write(STDERR_FILENO, message, message.utf8.count)
    exit(1)
}
