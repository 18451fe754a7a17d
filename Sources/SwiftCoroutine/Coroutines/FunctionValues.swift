// A function that is passed as a value, as in `jobs.map(queue.coroutineFuture)`, has no default arguments. So each
// launching call is also here with SwiftCoroutine's exact signature. A plain call prefers the one that notes its site.

extension CoroutineScheduler {
    /// The same as `startCoroutine(in:file:line:task:)`, for use as a function value.
    @_disfavoredOverload
    public func startCoroutine(in scope: CoScope?, task: @escaping () throws -> Void) {
        startCoroutine(in: scope, file: #fileID, task: task)
    }

    /// The same as `coroutineFuture(file:line:_:)`, for use as a function value.
    @_disfavoredOverload
    public func coroutineFuture<T>(_ task: @escaping () throws -> T) -> CoFuture<T> {
        coroutineFuture(file: #fileID, task)
    }

    /// The same as `actor(of:bufferType:file:line:body:)`, for use as a function value.
    @_disfavoredOverload
    public func actor<T>(
        of type: T.Type, bufferType: CoChannel<T>.BufferType, body: @escaping (CoChannel<T>.Receiver) throws -> Void
    ) -> CoChannel<T>.Sender {
        actor(of: type, bufferType: bufferType, file: #fileID, body: body)
    }
}

extension Coroutine {
    /// The same as `start(file:line:_:)`, for use as a function value.
    @_disfavoredOverload
    public static func start(_ task: @escaping () throws -> Void) {
        start(file: #fileID, task)
    }
}

extension CoFuture {
    /// The same as ``init(file:line:task:)``, for use as a function value.
    @_disfavoredOverload
    public convenience init(task: @escaping () throws -> Value) {
        self.init(file: #fileID, task: task)
    }
}
