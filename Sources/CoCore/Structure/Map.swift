extension Sequence where Element: Sendable {
    /// Transforms each element in a coroutine of its own, and returns the results in the elements' order.
    ///
    /// It is a `co_group`, and treats `scheduler`, `limit`, errors and cancellation of the calling coroutine as that does.
    @inlinable
    public func co_map<T: Sendable>(
        on scheduler: (any CoroutineScheduler)? = nil, limit: Int? = nil, file: StaticString = #fileID,
        line: UInt = #line, _ transform: @escaping @Sendable (Element) throws -> T
    ) throws -> [T] {
        var slots: StableList<(element: Element?, result: T?)> = StableList()
        defer { slots.destroy() }
        let fill: SharedBody = SharedBody { place in
            let slot: UnsafeMutablePointer<(element: Element?, result: T?)> =
                place.assumingMemoryBound(to: (element: Element?, result: T?).self)
            slot.pointee.result = .some(try handingOn { try transform(slot.pointee.element.take().unsafelyUnwrapped) })
        }
        defer { withExtendedLifetime(fill) {} }
        try co_group(on: scheduler, limit: limit) { group in
            for element in self {
                try group.launch(at: slots.append((.some(element), nil)), file: file, line: line, fill)
            }
        }
        // A result is missing only if that coroutine alone was cancelled.
        return try slots.map { slot in
            guard let result = slot.result else { throw CancellationError() }
            return result
        }
    }
}

/// A list whose elements never move, so that other threads can use them while it grows.
@usableFromInline
struct StableList<Element> {
    @inlinable static var chunkSize: Int { 256 }
    @usableFromInline var chunks: [UnsafeMutablePointer<Element>] = []
    @usableFromInline var count: Int = 0

    @inlinable
    init() {}

    @inlinable
    mutating func append(_ element: Element) -> UnsafeMutablePointer<Element> {
        if _slowPath(count % Self.chunkSize == 0) { chunks.append(.allocate(capacity: Self.chunkSize)) }
        let place: UnsafeMutablePointer<Element> = address(at: count)
        place.initialize(to: element)
        count &+= 1
        return place
    }

    @inlinable
    func map<Output>(_ transform: (Element) throws -> Output) throws -> [Output] {
        try Array(unsafeUninitializedCapacity: count) { outputs, done in
            for index in 0..<count {
                outputs.initializeElement(at: index, to: try transform(address(at: index).pointee))
                done = index + 1
            }
        }
    }

    /// Unsigned, so that the division is a shift.
    @inlinable @inline(__always)
    func address(at index: Int) -> UnsafeMutablePointer<Element> {
        let (chunk, place): (UInt, UInt) = UInt(bitPattern: index).quotientAndRemainder(
            dividingBy: UInt(Self.chunkSize))
        return chunks[Int(chunk)] + Int(place)
    }

    @inlinable
    func destroy() {
        for (index, chunk) in chunks.enumerated() {
            chunk.deinitialize(count: Swift.min(Self.chunkSize, count - index * Self.chunkSize))
            chunk.deallocate()
        }
    }
}
