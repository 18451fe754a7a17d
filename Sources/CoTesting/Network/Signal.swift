import CCoTesting
import CoCore

/// Wakes the coroutines that wait for some part of the network to change. Each then looks for itself.
struct Signal {
    private let queue: CoWaitQueue

    /// A story says that its waiters wait on `description`.
    init(_ description: StaticString) {
        queue = CoWaitQueue(0, describedAs: description)
    }

    /// Lets another run, as any call that might wait does.
    static func giveWay() throws {
        if cco_checkpoint() == CCO_CANCELLED { throw CancellationError() }
    }

    /// For a call that has taken effect, and so must not throw.
    static func giveWayAfterwards() {
        _ = cco_checkpoint()
    }

    func raise() {
        queue.add(1)
        queue.wakeAll()
    }

    func wait(atMost limit: Duration? = nil) throws {
        let seen: Int = queue.value
        guard let limit else { return _ = try queue.wait(ifEqual: seen) }
        do {
            _ = try co_timeout(limit) { try queue.wait(ifEqual: seen) }
        } catch CoError.timedOut {
            return
        }
    }
}
