extension CoFuture {
    /// A future of what `transform` makes of the value. A failure passes by.
    ///
    /// Any code may call it, and `transform` runs as a callback does. Cancelling the result cancels this future.
    public func map<NewValue>(_ transform: @escaping (Value) throws -> NewValue) -> CoFuture<NewValue> {
        mapResult { result in Result { try transform(result.get()) } }
    }

    /// A future that turns a failure, cancellation included, into what `transform` returns or throws.
    ///
    /// Any code may call it, and `transform` runs as a callback does. Cancelling the result cancels this future.
    public func recover(_ transform: @escaping (any Error) throws -> Value) -> CoFuture {
        mapResult { result in result.flatMapError { error in Result { try transform(error) } } }
    }

    /// A future of what `transform` makes of the result.
    ///
    /// Any code may call it, and `transform` runs as a callback does. Cancelling the result cancels this future.
    public func mapResult<NewValue>(
        _ transform: @escaping (Result<Value, any Error>) -> Result<NewValue, any Error>
    ) -> CoFuture<NewValue> {
        let next: CoFuture<NewValue> = CoFuture<NewValue>()
        next.link.follow(link)
        whenComplete { (result: Result<Value, any Error>) in next.settle(transform(result)) }
        return next
    }

    /// A future that follows the one that `callback` makes of the value. A failure passes by.
    ///
    /// Any code may call it. Cancelling the result cancels whichever of the two it is waiting for.
    public func flatMap<NewValue>(_ callback: @escaping (Value) -> CoFuture<NewValue>) -> CoFuture<NewValue> {
        flatMapResult { result in
            switch result {
            case .success(let value): callback(value)
            case .failure(let error): CoFuture<NewValue>(result: .failure(error))
            }
        }
    }

    /// A future that follows the one that `callback` makes of the error. A value passes by.
    ///
    /// Any code may call it. Cancelling the result cancels whichever of the two it is waiting for.
    public func flatMapError(_ callback: @escaping (any Error) -> CoFuture) -> CoFuture {
        flatMapResult { result in
            if case .failure(let error) = result { callback(error) } else { CoFuture(result: result) }
        }
    }

    /// A future that follows the one that `callback` makes of the result.
    ///
    /// Any code may call it. Cancelling the result cancels whichever of the two it is waiting for.
    public func flatMapResult<NewValue>(
        _ callback: @escaping (Result<Value, any Error>) -> CoFuture<NewValue>
    ) -> CoFuture<NewValue> {
        let next: CoFuture<NewValue> = CoFuture<NewValue>()
        next.link.follow(link)
        // Through the engine even when this one is complete, so that a recursive `flatMap` unwinds in a loop.
        state.whenComplete(
            trusted { [state] in
                let second: CoFuture<NewValue> = callback(state.outcome)
                next.link.follow(second.link)
                // A cancel that found neither stage pending ends `next` itself, and may do so after this point.
                next.whenCanceled(second.link.cancelRoot)
                second.whenComplete { (result: Result<NewValue, any Error>) in next.settle(result) }
            })
        return next
    }
}
