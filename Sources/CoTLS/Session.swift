import CoKitLinux

/// Moves bytes between an ``Engine`` and a stream. It is apart from the connection so that a reader can hold it.
///
/// One reader and one writer run at once, each with its own turn. They share the engine under a lock that is never held
/// across a wait, so a writer whose peer is behind does not hold up the reader. Only the reader takes from the stream
/// and only the writer gives to it: what OpenSSL wants to say during a read goes out with the next write.
final class Session: Sendable {
    /// How long a writer that needs input leaves that to a reader, before it looks again.
    private static let writersPatience: Duration = .milliseconds(5)

    private struct State {
        let engine: Engine
        var isClosed: Bool = false
        /// Set during a write, and left set if that is cut short. Part of a record may be out, so nothing can follow.
        var isMidWrite: Bool = false
    }

    private let stream: any CoStream
    private let state: Guarded<State>
    private let reading: CoMutex = CoMutex()
    private let writing: CoMutex = CoMutex()

    init(_ engine: Engine, over stream: any CoStream) {
        (self.stream, state) = (stream, Guarded(State(engine: engine)))
    }

    deinit {
        close()
    }

    /// Returns the protocol that was agreed. Call it before anyone else has the session.
    func handshake() throws -> String? {
        while true {
            let step: Engine.Step = try withEngine { try $0.handshake() }
            try transmit { _ in .done(0) }
            if step.isDone { return try withEngine { $0.negotiatedProtocol } }
            if case .needsInput = step { try receive() }
        }
    }

    func read(into room: UnsafeMutableRawBufferPointer) throws -> Int {
        try reading.withLock {
            while true {
                switch try withEngine({ room.isEmpty ? .done(0) : try $0.read(into: room) }) as Engine.Step {
                case .done(let count): return count
                case .needsInput: try receive()
                case .needsRoom: try transmit { _ in .done(0) }
                }
            }
        }
    }

    func write(_ bytes: UnsafeRawBufferPointer) throws {
        var sent: Int = 0
        try transmit { (engine: Engine) throws -> Engine.Step in
            let step: Engine.Step = try engine.write(
                UnsafeRawBufferPointer(rebasing: bytes[sent...].prefix(Engine.batchSize)))
            guard case .done(let count) = step else { return step }
            sent += count
            return sent < bytes.count ? .needsRoom : step
        }
    }

    func closeWrite() throws {
        try transmit { try $0.sayGoodbye() }
    }

    /// Sends the goodbye, or after a failure the alert that says why. After a write or a loop that was cut short it
    /// sends neither, so that the peer does not take the first part for the whole.
    func close() {
        let isWhole: Bool = Coroutine.pendingError == nil
        let (wasOpen, words): (Bool, [UInt8]?) = state.withLock { (state: inout State) in
            defer { state.isClosed = true }
            guard !state.isClosed, !state.isMidWrite, isWhole else { return (!state.isClosed, nil) }
            _ = try? state.engine.sayGoodbye()
            return (true, Array(state.engine.output()))
        }
        if let words { Farewell.close(stream, afterSending: words) } else if wasOpen { stream.close() }
    }

    func checkOpen() throws {
        try withEngine { _ in }
    }

    /// With the reader's turn. A call that throws has lost nothing.
    private func receive() throws {
        guard let room: UnsafeMutableRawBufferPointer = try withEngine({ $0.roomForInput() }) else { return }
        let count: Int = try stream.read(into: room)
        try withEngine {
            guard count > 0 else { throw $0.truncation }
            $0.didReceive(count)
        }
    }

    /// Takes the writer's turn, and repeats `produce` until it is done, sending what the engine has after each time.
    private func transmit(_ produce: (Engine) throws -> Engine.Step) throws {
        try writing.withLock {
            var hasBegun: Bool = false
            while true {
                let (step, output): (Engine.Step, UnsafeRawBufferPointer) = try whileOpen { (state: inout State) in
                    guard hasBegun || !state.isMidWrite else {
                        throw CoError.closed.because("an earlier write failed or was cut short")
                    }
                    let step: Engine.Step = try produce(state.engine)
                    (hasBegun, state.isMidWrite) = (true, true)
                    return (step, state.engine.output())
                }
                try send(output, isLast: step.isDone)
                if step.isDone { return }
                if case .needsInput = step { try receiveForWriter() }
            }
        }
    }

    /// Sends `first` and whatever follows it.
    private func send(_ first: UnsafeRawBufferPointer, isLast: Bool) throws {
        var output: UnsafeRawBufferPointer = first
        repeat {
            if !output.isEmpty { try stream.write(output) }
            output = state.withLock { [sent = output.count] (state: inout State) in
                state.engine.didSend(sent)
                let rest: UnsafeRawBufferPointer = state.engine.output()
                state.isMidWrite = !(isLast && rest.isEmpty)
                return rest
            }
        } while !output.isEmpty
    }

    /// OpenSSL cannot write while it holds half of a message such as a ticket. The reader that gets the other half may
    /// keep its turn for long after, so the writer does not wait for the turn without a limit.
    private func receiveForWriter() throws {
        do {
            try co_timeout(Self.writersPatience) { try reading.withLock(receive) }
        } catch CoError.timedOut {}
    }

    private func withEngine<Value>(_ body: (Engine) throws -> Value) throws -> Value {
        try whileOpen { try body($0.engine) }
    }

    private func whileOpen<Value>(_ body: (inout State) throws -> Value) throws -> Value {
        try state.withLock {
            guard !$0.isClosed else { throw CoError.closed }
            return try body(&$0)
        }
    }
}
