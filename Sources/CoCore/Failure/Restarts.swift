import CCoCore

// What actors and supervisors share: running a body so that it can be started afresh, and counting how often.

/// How many more failures may be answered with a restart.
struct RestartBudget {
    private let limit: Int
    private let window: Duration?
    /// When the latest failures came, as a ring of at most `limit` whose oldest is at `count % limit`.
    private var times: [ContinuousClock.Instant] = []
    private var count: Int = 0

    /// With no window, a failure counts for ever.
    init(limit: Int, window: Duration? = nil) {
        self.limit = max(limit, 0)
        self.window = window
    }

    /// Whether a failure at this moment would be one too many.
    var isSpent: Bool {
        guard count >= limit else { return false }
        guard let window, limit > 0 else { return true }
        return co_now() - times[count % limit] <= window
    }

    /// Only while it is not spent.
    mutating func spend() {
        defer { count += 1 }
        guard window != nil else { return }
        if count < limit { times.append(co_now()) } else { times[count % limit] = co_now() }
    }
}

extension Coroutine {
    /// What becomes of the coroutines that a body has launched, and of theirs, when it returns.
    enum Descendants {
        case goOn, finish
    }

    /// Runs `body`. If that fails, it tells `onFailure`, then cancels all that the body launched and waits for it.
    static func withDescendants(
        onSuccess: Descendants, _ body: () throws -> Void, onFailure: (any Error) -> Void = { _ in }
    ) throws {
        try withFrame { frame in
            cco_descendants_enter(frame)
            do {
                try handingOn(body)
                cco_descendants_leave(frame, onSuccess == .finish ? CCO_DESCENDANTS_FINISH : CCO_DESCENDANTS_GO_ON)
            } catch {
                onFailure(error)
                cco_descendants_leave(frame, CCO_DESCENDANTS_CANCEL)
                throw error
            }
        }
    }
}
