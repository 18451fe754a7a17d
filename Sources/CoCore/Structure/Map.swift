import CCoCore

extension Sequence where Element: Sendable {
    /// Transforms each element in a coroutine of its own, and returns the results in the elements' order.
    ///
    /// It is a `co_group`, and treats `scheduler`, `limit`, errors and cancellation of the calling coroutine as that does.
    @inlinable
    public func co_map<T: Sendable>(
        on scheduler: (any CoroutineScheduler)? = nil, limit: Int? = nil, file: StaticString = #fileID,
        line: UInt = #line, _ transform: @escaping @Sendable (Element) throws -> T
    ) throws -> [T] {
        typealias Job = MapJob<Element, T>
        let group: GroupCore = try GroupCore(on: scheduler, limit: limit)
        let launcher: MapLauncher = MapLauncher(group, site: cco_site(file, line)) { payload in
            let job: UnsafeMutablePointer<Job> = payload.assumingMemoryBound(to: Job.self)
            job.pointee.result = .some(try transform(job.pointee.element))
        }
        var jobs: StableList<Job> = StableList()
        defer { withExtendedLifetime(launcher) { jobs.destroy() } }
        let owner: Unmanaged<MapLauncher> = .passUnretained(launcher)
        try group.run {
            for element in self { try launcher.launch(jobs.append(Job(owner, element))) }
        }
        // A result is missing only if that coroutine alone was cancelled.
        return try jobs.map { job in
            guard let result = job.result else { throw CancellationError() }
            return result
        }
    }
}

@usableFromInline
struct MapJob<Element, Output> {
    /// First, so that the engine's entry finds it without knowing the types.
    @usableFromInline let launcher: Unmanaged<MapLauncher>
    @usableFromInline let element: Element
    @usableFromInline var result: Output?

    @inlinable
    init(_ launcher: Unmanaged<MapLauncher>, _ element: Element) {
        self.launcher = launcher
        self.element = element
    }
}

/// Launches a group's members with no handle and no closure each, which would be most of what they cost.
@usableFromInline
final class MapLauncher {
    private let group: GroupCore
    private let site: cco_site
    private let perform: (UnsafeMutableRawPointer) throws -> Void

    @usableFromInline
    init(_ group: GroupCore, site: cco_site, perform: @escaping (UnsafeMutableRawPointer) throws -> Void) {
        self.group = group
        self.site = site
        self.perform = perform
    }

    @usableFromInline
    func launch(_ job: UnsafeMutableRawPointer) throws {
        let entry: cco_completion = { job, status in
            job.load(as: Unmanaged<MapLauncher>.self)._withUnsafeGuaranteedRef { $0.enter(job, status) }
        }
        try cco_group_launch_bare(group.raw, group.scheduler, entry, job, site).check()
    }

    private func enter(_ job: UnsafeMutableRawPointer, _ status: cco_status) {
        do {
            try status.check()
            try perform(job)
        } catch {
            group.memberFailed(error, wasCancelled: status == CCO_CANCELLED || cco_is_cancelled())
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
