import CCoCore

/// A lock for many readers or one writer, which a coroutine may hold while it waits.
///
/// It is first in, first out, so a reader that comes after a waiting writer goes after it, and nobody starves.
public final class CoReadWriteLock: Sendable {
    /// Who reads, as a list whose entries are in the readers' own frames.
    @usableFromInline
    struct Reader {
        let owner: cco_owner = cco_reader_begin()
        var next: UnsafeMutablePointer<Reader>?
        var previous: UnsafeMutablePointer<Reader>?
    }

    private struct State {
        var newestReader: UnsafeMutablePointer<Reader>?
        /// How many writers hold the turnstile or wait for it. While there are none, a reader can walk in.
        var writers: Int = 0
        /// Readers in a generator, or outside any coroutine.
        var uncountedReaders: Int = 0

        /// Whether some reader cannot leave before the caller has gone on.
        @inline(never)
        func isReadAroundCaller(besides own: cco_owner = 0) -> Bool {
            guard let newestReader, uncountedReaders > 0 || cco_is_inside_counted_reader(own) else { return false }
            return sequence(first: newestReader) { $0.pointee.next }
                .contains { cco_owner_waits_for_caller($0.pointee.owner) }
        }

        @inline(__always)
        mutating func add(_ reader: UnsafeMutablePointer<Reader>) {
            reader.pointee.next = newestReader
            newestReader?.pointee.previous = reader
            newestReader = reader
            if !cco_reader_is_counted(reader.pointee.owner) { uncountedReaders += 1 }
        }

        @inline(__always)
        mutating func remove(_ reader: UnsafeMutablePointer<Reader>) {
            reader.pointee.next?.pointee.previous = reader.pointee.previous
            reader.pointee.previous?.pointee.next = reader.pointee.next
            if newestReader == reader { newestReader = reader.pointee.next }
            if !cco_reader_is_counted(reader.pointee.owner) { uncountedReaders -= 1 }
        }
    }

    private let state: BrieflyLocked<State> = BrieflyLocked(State())
    /// Keeps the line in order. A writer holds it throughout, and a reader only until it is in the list.
    private let turnstile: CoMutex = CoMutex(describedAs: "a read-write lock")
    /// Counts the times that the last reader has left while a writer was in line.
    private let emptyings: CoWaitQueue = CoWaitQueue(0, describedAs: "a read-write lock's readers")

    /// Creates a lock that nobody holds. Any code may call it.
    public init() {}

    /// Suspends the calling coroutine until no writer is ahead of it, and runs `body` beside any other readers.
    ///
    /// If the wait is cancelled, `body` does not run. A caller that is reading already may read again, even past a waiting
    /// writer. One that is writing gets ``CoError/deadlock``.
    @inlinable
    public func withReadLock<T>(_ body: () throws -> T) throws -> T {
        try withSlot(for: Reader.self) { reader in
            try enter(reader)
            defer { leave(reader) }
            return try body()
        }
    }

    /// Suspends the calling coroutine until all who are ahead of it have left, and runs `body` alone.
    ///
    /// If the wait is cancelled, `body` does not run. A caller that already holds it gets ``CoError/deadlock``.
    public func withWriteLock<T>(_ body: () throws -> T) throws -> T {
        try cco_checkpoint().check()
        let isReading: Bool = state.withLock { state in
            state.writers += 1
            return state.isReadAroundCaller()
        }
        defer { state.withLock { $0.writers -= 1 } }
        if isReading { throw cco_refuse_own_lock().error }
        return try turnstile.withLock {
            while case let seen = emptyings.value, state.withLock({ $0.newestReader != nil }) {
                try emptyings.wait(ifEqual: seen)
            }
            return try body()
        }
    }

    @usableFromInline
    func enter(_ reader: UnsafeMutablePointer<Reader>) throws {
        try cco_checkpoint().check()
        reader.initialize(to: Reader())
        let hasWalkedIn: Bool = state.withLock { state in
            guard state.writers == 0 || state.isReadAroundCaller(besides: reader.pointee.owner) else { return false }
            state.add(reader)
            return true
        }
        do {
            if !hasWalkedIn { try turnstile.withLock { state.withLock { $0.add(reader) } } }
        } catch {
            cco_reader_end(reader.pointee.owner)
            throw error
        }
    }

    @usableFromInline
    func leave(_ reader: UnsafeMutablePointer<Reader>) {
        cco_reader_end(reader.pointee.owner)
        let wakes: Bool = state.withLock { state in
            state.remove(reader)
            return state.newestReader == nil && state.writers > 0
        }
        guard wakes else { return }
        emptyings.add(1)
        emptyings.wakeAll()
    }
}
