import CoCore
import Dispatch

/// A kind of scheduler that the contract must hold on.
enum Venue: CaseIterable {
    case run, serialQueue, globalQueue, pool, balanced, restless, inline, simulation

    static let real: [Venue] = [.run, .serialQueue, .globalQueue, .pool, .balanced, .restless, .inline]
    /// Those with a place of their own. An inline scheduler stays wherever it is called.
    static let placed: [Venue] = [.run, .serialQueue, .globalQueue, .pool, .balanced, .restless]

    /// Blocks until `body` and every coroutine launched inside it have ended.
    func run(_ body: @escaping Body) throws {
        switch self {
        case .run: try co_run(body)
        case .serialQueue: try run(body, on: DispatchQueue(label: "contract"))
        case .globalQueue: try run(body, on: DispatchQueue.global())
        case .pool: try run(body, on: CoPool(threads: 3))
        case .balanced: try run(body, on: CoPool.balanced(threads: 2))
        case .restless: try run(body, on: CoPool.restless(threads: 3))
        case .inline: try run(body, on: InlineScheduler())
        case .simulation: try co_simulate(seed: 1, body)
        }
    }

    private func run(_ body: @escaping Body, on scheduler: any CoroutineScheduler) throws {
        try co_run { try co_async(on: scheduler) { try body() }.await() }
    }
}

struct InlineScheduler: CoroutineScheduler {
    func scheduleTask(_ task: @escaping @Sendable () -> Void) { task() }
}

/// A serial queue that can tell whether the caller is on it.
struct MarkedQueue: Sendable {
    let queue = DispatchQueue(label: "marked")
    private let key = DispatchSpecificKey<Bool>()

    init() { queue.setSpecific(key: key, value: true) }

    var isCurrent: Bool { DispatchQueue.getSpecific(key: key) == true }
}
