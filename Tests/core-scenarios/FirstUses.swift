import CoCore
import Dispatch

private struct BadLine: Error {}

private enum Request {
    @TaskLocal static var id: Int = 0
}

func sumLoopThatFails() {
    say("\(co_sequence(Int.self) { _ in throw BadLine() }.reduce(0, +))")
}

/// Each of these threads runs Swift's concurrency runtime for the first time.
func readTaskLocalOnNewThreads() throws {
    try Request.$id.withValue(7) {
        try co_run {
            let readers: [Promise<Int>] = [
                co_async { Request.id }, co_async(on: DispatchQueue.global()) { Request.id },
                co_async(on: CoPool(threads: 1)) { Request.id }, co_blocking { Request.id },
            ]
            say(try Promise.all(readers).await().map(String.init).joined(separator: " "))
        }
    }
}
