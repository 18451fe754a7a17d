/// Keeps a read of an `AsyncStream` going between two generators, since cancelling it would end the stream.
///
/// A stream is one reference to a context, whose release tells the producer to stop. The context holds the buffer and a
/// closure that reads from it. A read that is left behind must not keep the context alive, so reads go through another
/// stream that has been given the same closure. A stream whose layout is not that one counts as any other sequence.
@usableFromInline
struct StreamContext<Stream: AsyncSequence> {
    private let context: AnyObject
    private let makeEmpty: () -> any AsyncSequence

    @usableFromInline
    init?(of stream: Stream) {
        guard let kind = Stream.self as? any BufferedStream.Type, let context = Self.context(of: stream) else {
            return nil
        }
        // One that was made with `unfolding:` has no buffer, and so nothing to lose.
        guard addressOfFirstProperty(of: context).load(as: UInt.self) != 0 else { return nil }
        self.context = context
        makeEmpty = { kind.empty }
    }

    /// Reads what this stream would, and does not keep it from being released.
    @usableFromInline
    var copyThatDoesNotOwn: Stream? {
        guard let copy = makeEmpty() as? Stream, let other = Self.context(of: copy) else { return nil }
        Self.closure(of: other).pointee = Self.closure(of: context).pointee
        return withExtendedLifetime((context, other)) { copy }
    }

    @usableFromInline
    func takeLeftRead() -> AsyncReader<Stream>? {
        let left: LeftRead? = leftReads.withLock { $0.byStream.removeValue(forKey: ObjectIdentifier(context)) }
        return left?.context === context ? left?.reader as? AsyncReader<Stream> : nil
    }

    @usableFromInline
    func leave(_ reader: AsyncReader<Stream>) {
        let key: ObjectIdentifier = ObjectIdentifier(context)
        let dropped: [LeftRead] = leftReads.withLock { $0.add(LeftRead(context: context, reader: reader), for: key) }
        withExtendedLifetime(dropped) {}
        reader.retire { [identity = ObjectIdentifier(reader)] in
            _ = leftReads.withLock { reads -> LeftRead? in
                let isStillLeft: Bool = reads.byStream[key].map { ObjectIdentifier($0.reader) } == identity
                return isStillLeft ? reads.byStream.removeValue(forKey: key) : nil
            }
        }
    }

    private static func context(of stream: Stream) -> AnyObject? {
        guard MemoryLayout<Stream>.size == MemoryLayout<AnyObject>.size,
            let field = Mirror(reflecting: stream).children.first, field.label == "context",
            Mirror(reflecting: field.value).children.map(\.label) == ["storage", "produce"]
        else { return nil }
        return field.value as AnyObject
    }

    /// It is only copied, so its real type does not matter.
    private static func closure(of context: AnyObject) -> UnsafeMutablePointer<Stored> {
        (addressOfFirstProperty(of: context) + MemoryLayout<AnyObject?>.size).assumingMemoryBound(to: Stored.self)
    }
}

/// Unlike a generic type, this holds a function without wrapping it in another.
private struct Stored {
    let closure: () -> Void
}

private protocol BufferedStream: AsyncSequence {
    static var empty: Self { get }
}

extension AsyncStream: BufferedStream {
    fileprivate static var empty: AsyncStream { AsyncStream(unfolding: { nil }) }
}

extension AsyncThrowingStream: BufferedStream where Failure == any Error {
    fileprivate static var empty: AsyncThrowingStream { AsyncThrowingStream(unfolding: { nil }) }
}

private struct LeftRead {
    weak var context: AnyObject?
    let reader: AnyObject
}

private struct LeftReads {
    var byStream: [ObjectIdentifier: LeftRead] = [:]
    /// The count at which it next looks for streams that are gone.
    private var nextSweep: Int = 0

    /// Returns the reads that it has dropped, to be released after the unlock.
    mutating func add(_ read: LeftRead, for key: ObjectIdentifier) -> [LeftRead] {
        var dropped: [LeftRead] = byStream.updateValue(read, forKey: key).map { [$0] } ?? []
        guard byStream.count >= nextSweep else { return dropped }
        dropped += byStream.values.filter { $0.context == nil }
        byStream = byStream.filter { $0.value.context != nil }
        nextSweep = 2 * byStream.count
        return dropped
    }
}

private let leftReads: Guarded<LeftReads> = Guarded(LeftReads())
