extension CoFuture {
    /// Calls back once it is complete, however that was. This does not count as handling its error.
    ///
    /// Any code may call it. Like every callback, it runs as if outside a coroutine: at once if the future is complete,
    /// and otherwise on the thread that completes it.
    public func whenComplete(_ callback: @escaping () -> Void) {
        if state.isPending {
            state.whenComplete(trusted(callback))
        } else {
            outsideCoroutine(callback)
        }
    }

    /// Calls back with its result, cancellation included. Any code may call it.
    public func whenComplete(_ callback: @escaping (Result<Value, any Error>) -> Void) {
        whenComplete { [state] () -> Void in callback(state.outcome) }
    }

    /// Calls back with its value, if it succeeds. Any code may call it.
    public func whenSuccess(_ callback: @escaping (Value) -> Void) {
        whenComplete { [state] () -> Void in
            if state.unhandledError == nil, case .success(let value) = state.outcome { callback(value) }
        }
    }

    /// Calls back with its error, if it fails or is cancelled. Any code may call it.
    public func whenFailure(_ callback: @escaping (any Error) -> Void) {
        whenComplete { (result: Result<Value, any Error>) in
            if case .failure(let error) = result { callback(error) }
        }
    }

    /// Calls back if it is cancelled, or released while pending. Any code may call it.
    public func whenCanceled(_ callback: @escaping () -> Void) {
        whenComplete { [state] () -> Void in
            if state.isCanceled { callback() }
        }
    }
}
