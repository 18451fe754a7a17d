/// How an actor ended, and the promise of that, which is made only if someone asks.
final class Termination: Sendable {
    private struct State {
        var error: (any Error)?
        var promise: Promise<Void>?
    }

    private let state: Guarded<State> = Guarded(State())

    /// By the actor, before it ends.
    func record(_ error: any Error) {
        state.withLock { $0.error = error }
    }

    func promise(for actor: Coroutine) -> Promise<Void> {
        let (promise, isNew): (Promise<Void>, Bool) = state.withLock { state in
            if let promise = state.promise { return (promise, false) }
            let promise: Promise<Void> = Promise()
            promise.state.addWaiter()  // one that never leaves, so that no other's leaving cancels it for the rest
            state.promise = promise
            return (promise, true)
        }
        guard isNew else { return promise }
        actor.whenComplete { [state] in
            switch state.withLock({ $0.error }) {
            case nil: promise.fulfill(())
            case is CancellationError: promise.cancel()
            case let error?: promise.state.reject(error, isSeen: true)  // the actor has reported it
            }
        }
        return promise
    }
}
