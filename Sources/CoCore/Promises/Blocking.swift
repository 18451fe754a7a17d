import CCoCore

/// Runs work that blocks on one of at most 64 threads kept for that, outside any coroutine. Any code may call it.
///
/// Cancelling the promise keeps work that has not begun from beginning; work that has begun runs to its end.
public func co_blocking<T>(_ work: sending @escaping () throws -> sending T) -> Promise<T> {
    let work: () throws -> T = work
    if isSimulating {
        return co_shield { Launch().promise(on: nil) { try outsideCoroutine(work) } }
    }
    let promise: Promise<T> = Promise()
    let job: UnsafeMutableRawPointer = Callback<Void>.retained(
        withInheritedTaskLocals { [state = promise.state] in
            if state.isPending { state.conclude(Result(catching: work)) }
        })
    let status: cco_status = cco_blocking_submit(CCO_LANE_USER, { Callback<Void>.call($0, ()) }, job)
    if !status.succeeded {
        promise.reject(status.error)
        Callback<Void>.call(job, ())  // which only releases it now
    }
    return promise
}
