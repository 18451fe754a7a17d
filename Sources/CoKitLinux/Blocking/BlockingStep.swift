import CoCore

/// Blocking work that a cancelled caller can come back for. Calls must not overlap.
///
/// A read that has begun cannot be stopped, and its bytes are gone from the pipe. So giving up the wait leaves the work
/// running, and the next call waits for that same work instead of starting its own.
final class BlockingStep<Value> {
    /// A `Result` inside, so that a failure which nobody comes back for is not reported as unhandled.
    private var running: Promise<Result<Value, any Error>>?

    deinit {
        running?.cancel()
    }

    /// A coroutine waits for `work`; any other caller has only its own thread to run it on.
    func run(_ work: @escaping () throws -> Value) throws -> Value {
        try co_checkCancellation()
        if running == nil, Coroutine.current == nil { return try work() }
        let step: Promise<Result<Value, any Error>> = running ?? offload(abandoning: true) { Result(catching: work) }
        running = step
        try step.state.waitAsBystander()
        running = nil
        return try step.state.outcome.get().get()
    }
}
