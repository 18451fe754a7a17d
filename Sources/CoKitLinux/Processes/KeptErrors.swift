import CoCore
import Foundation

/// A child's standard error, which a coroutine gathers whenever the program is not reading it.
///
/// The program's reads take what has been gathered, and then go to the pipe themselves. The gatherer keeps off the pipe
/// meanwhile: it could otherwise take the very bytes that the program waits for, and nothing would wake the program.
final class KeptErrors: Sendable {
    private static let limit: Int = 16 << 20
    /// At the limit, the child is held back this long for a reader that is merely slow.
    private static let patience: Duration = .seconds(1)

    /// A class, since `Guarded` cannot hold the buffer itself.
    private final class State {
        var kept: ReadBuffer = ReadBuffer(returnEndsLine: false)
        var droppedBytes: Int = 0
        var isBeingRead: Bool = false
        /// Whether the program has read since the gatherer last lost patience.
        var hasReader: Bool = false
    }

    private enum Progress {
        case gathered
        case ended
        case pipeIsBeingRead
        case atLimit
    }

    private let pipe: ChildPipe
    private let state: Guarded<State> = Guarded(State())
    /// Counts the program's reads as they end.
    private let reads: CoWaitQueue = CoWaitQueue(0, describedAs: "a read of a child's errors")

    init(_ pipe: ChildPipe) {
        self.pipe = pipe
    }

    var droppedBytes: Int { state.withLock { $0.droppedBytes } }

    func read(into room: UnsafeMutableRawBufferPointer) throws -> Int {
        defer {
            state.withLock { $0.isBeingRead = false }
            reads.add(1)
            reads.wakeAll()
        }
        let count: Int = state.withLock { (state: inout State) -> Int in
            (state.isBeingRead, state.hasReader) = (true, true)
            return state.kept.move(to: room)
        }
        return count > 0 ? count : try pipe.read(into: room)
    }

    /// Returns at the end of the pipe, and throws if it is closed.
    func gather() throws {
        while true {
            let seen: Int = reads.value
            switch try pipe.descriptor.perform(.read, gatherOnce) {
            case .gathered: continue
            case .ended: return
            case .pipeIsBeingRead: try reads.wait(ifEqual: seen)
            case .atLimit:
                do {
                    _ = try co_timeout(Self.patience) { try reads.wait(ifEqual: seen) }
                } catch CoError.timedOut {
                    state.withLock { $0.hasReader = false }
                }
            }
        }
    }

    private func gatherOnce(from number: Int32) throws -> Progress? {
        try state.withLock { (state: inout State) throws -> Progress? in
            if state.isBeingRead { return .pipeIsBeingRead }
            if state.hasReader && state.kept.count >= Self.limit { return .atLimit }
            guard let count: Int = try pipe.readIfReady(number, into: state.kept.makeRoom()) else { return nil }
            state.kept.didRead(count)
            if !state.hasReader && state.kept.count > Self.limit {
                let dropped: Int = Self.boundary(in: state.kept.held, from: state.kept.count - Self.limit)
                state.kept.drop(dropped)
                state.droppedBytes += dropped
            }
            return count == 0 ? .ended : .gathered
        }
    }

    /// The start of the next line or, if none is near, of the next character of UTF-8.
    private static func boundary(in bytes: UnsafeRawBufferPointer, from offset: Int) -> Int {
        bytes[(offset - 1)...].prefix(ChildPipe.capacity).firstIndex(of: 0x0A).map { $0 + 1 }
            ?? bytes[offset...].prefix(4).firstIndex { !UTF8.isContinuation($0) } ?? offset
    }
}
