extension CoroutineScheduler {
    /// Starts a coroutine here that has no parent. Any code may call it.
    ///
    /// Cancelling or releasing `scope` cancels it, and in a cancelled scope `task` never runs. What `task` throws, other
    /// than its own cancellation, goes to `Coroutine.onUnhandledError`.
    public func startCoroutine(
        in scope: CoScope? = nil, file: StaticString = #fileID, line: UInt = #line, task: @escaping () throws -> Void
    ) {
        launch(in: scope, file: file, line: line, task) { outcome, coroutine in
            if case .failure(let error) = outcome { coroutine.reportUnlessCanceled(error) }
        }
    }

    /// Starts a coroutine here, and returns a future of what `task` returns or throws.
    ///
    /// Any code may call it. Cancelling the future cancels the coroutine; releasing it does not.
    public func coroutineFuture<T>(
        file: StaticString = #fileID, line: UInt = #line, _ task: @escaping () throws -> T
    ) -> CoFuture<T> {
        let future: CoFuture<T> = CoFuture()
        launch(task, settling: future, file: file, line: line)
        return future
    }

    /// Starts a coroutine here that reads a new channel, and returns the channel's other end.
    ///
    /// Any code may call it. Cancelling the channel cancels the coroutine, and closing it lets the body drain it.
    public func actor<T>(
        of type: T.Type = T.self, bufferType: CoChannel<T>.BufferType = .unlimited, file: StaticString = #fileID,
        line: UInt = #line, body: @escaping (CoChannel<T>.Receiver) throws -> Void
    ) -> CoChannel<T>.Sender {
        let channel: CoChannel<T> = CoChannel(bufferType: bufferType)
        let coroutine: Coroutine = launch(file: file, line: line) {
            try body(channel.receiver)
        } ended: { outcome, coroutine in
            // The channel wakes the body a moment before it cancels the coroutine.
            guard case .failure(let error) = outcome, !(channel.isCanceled && error.isCancellation) else { return }
            coroutine.reportUnlessCanceled(error)
        }
        channel.whenCanceled(coroutine.cancel)
        return channel.sender
    }

    func launch<T>(_ task: @escaping () throws -> T, settling future: CoFuture<T>, file: StaticString, line: UInt) {
        let coroutine: Coroutine = launch(file: file, line: line, task) { outcome, coroutine in
            if !future.settle(outcome), case .failure(let error) = outcome, !error.isCancellation {
                Coroutine.report(error, from: coroutine)
            }
        }
        future.whenCanceled(coroutine.cancel)
    }

    /// `ended` is always called, with the reason if `task` could not run.
    @discardableResult
    private func launch<T>(
        in scope: CoScope? = nil, file: StaticString, line: UInt, _ task: @escaping () throws -> T,
        ended: @escaping (Result<T, any Error>, Coroutine) -> Void
    ) -> Coroutine {
        let isInline: Bool = self is InlineScheduler
        return Launch(isDetached: true, timing: isInline ? .atOnce : .later, file: file, line: line)
            .start(
                on: self, in: scope,
                .managed { coroutine, refusal in
                    if let refusal { return ended(.failure(translated(refusal)), coroutine) }
                    if isInline { InlineScheduler.markCurrent() }
                    ended(Result { try handingOn(task) }, coroutine)
                })
    }
}

extension Coroutine {
    /// Runs `task` as a coroutine with no parent, at once and until it first waits. It goes on from there on the thread
    /// of whatever wakes it.
    ///
    /// Any code may call it, and cancelling the caller does not reach it. What `task` throws goes to `onUnhandledError`.
    public static func start(file: StaticString = #fileID, line: UInt = #line, _ task: @escaping () throws -> Void) {
        InlineScheduler.shared.startCoroutine(file: file, line: line, task: task)
    }

    fileprivate func reportUnlessCanceled(_ error: any Error) {
        if !(isCancelled && error.isCancellation) { Coroutine.report(error, from: self) }
    }
}
