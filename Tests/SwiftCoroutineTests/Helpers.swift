import Foundation
import SwiftCoroutine
import TestSupport
import Testing

struct Failure: Error, Equatable {
    var id = UUID()
}

final class Token {}

/// Runs `body` in a coroutine on a new serial queue, under the watchdog.
func onQueue(_ body: @escaping (DispatchQueue) throws -> Void) async throws {
    try await withAsyncWatchdog {
        let queue = DispatchQueue(label: "test")
        try await withCheckedThrowingContinuation { queue.coroutineFuture { try body(queue) }.whenComplete($0.resume) }
    }
}

/// Suspends until all that is on the queue now has had its turn.
func drain(_ queue: DispatchQueue) throws {
    try Coroutine.await { queue.async(execute: $0) }
}

extension CoFuture {
    var value: Value? { try? result?.get() }

    var error: Error? {
        guard case .failure(let error)? = result else { return nil }
        return error
    }
}

/// Each unhandled `Failure`, with the coroutine that it came from. Other errors go to the previous handler.
let reports: Locked<[UUID: [String]]> = {
    let reports = Locked<[UUID: [String]]>([:])
    let previous = Coroutine.onUnhandledError
    Coroutine.onUnhandledError = { error, coroutine in
        guard let failure = error as? Failure else { return previous(error, coroutine) }
        reports.withLock { $0[failure.id, default: []].append(coroutine?.description ?? "") }
    }
    return reports
}()
