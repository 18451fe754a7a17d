import CoCoreLocks
import Synchronization

extension Mutex where Value: Copyable {
    /// The standard `withLock`, kept out of line. Any code may call it; never suspend inside `body`.
    ///
    /// Inlined, the standard one lets the optimiser keep the address of the thread's id across a suspension, and
    /// a coroutine that a queue resumes on another thread then stops with "Recursive call to lock Mutex".
    /// Being more constrained, this overload is chosen wherever CoCore is imported and both types are copyable.
    @inline(never)
    public borrowing func withLock<Result, Failure: Error>(
        _ body: (inout sending Value) throws(Failure) -> sending Result
    ) throws(Failure) -> sending Result {
        try lockOutOfLine(self, body)
    }
}
