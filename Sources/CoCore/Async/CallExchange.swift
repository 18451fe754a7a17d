import CCoCore

/// Where a ``CallingTask`` waits between calls: it hops to this actor, whose executor leaves the job for the coroutine
/// to run when it has the next call. That is one step for the runtime, where a continuation is four.
package actor CallExchange: SerialExecutor {
    // The coroutine touches these two only between calls, and the Task only during one.
    @exclusivity(unchecked) nonisolated(unsafe) var work: BorrowedWork?
    @exclusivity(unchecked) nonisolated(unsafe) var failure: (any Error)?
    private nonisolated(unsafe) let link: OpaquePointer

    init(link: sending OpaquePointer) {
        self.link = link
    }

    package nonisolated var unownedExecutor: UnownedSerialExecutor { UnownedSerialExecutor(ordinary: self) }

    /// The job is always the Task, which the coroutine knows.
    package nonisolated func enqueue(_ job: consuming ExecutorJob) {
        cco_task_link_report_idle(link)
    }

    /// The Task's body, which ends when it is run with no work. Touching memory between the awaits would cost a hop.
    nonisolated func serve(by call: BorrowedWork.Caller) async {
        var next: BorrowedWork? = work.take()
        while let work = next {
            do {
                try await call(work)
            } catch {
                failure = error
            }
            next = await nextWork()
        }
    }

    private func nextWork() -> BorrowedWork? {
        work.take()
    }
}
