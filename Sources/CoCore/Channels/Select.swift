import CCoCore

/// Suspends the calling coroutine until a case is ready, does exactly one, chosen fairly, and returns its result.
///
/// If the caller is cancelled, no case has happened. With no cases it throws ``CoError/misuse``.
@inlinable
public func co_select<R>(_ cases: SelectCase<R>...) throws -> R {
    try co_select(cases)
}

/// Suspends the calling coroutine until a case is ready, does exactly one, chosen fairly, and returns its result.
///
/// The array can be used again. If the caller is cancelled, no case has happened. With no cases it throws
/// ``CoError/misuse``.
@inlinable
public func co_select<R>(_ cases: [SelectCase<R>]) throws -> R {
    try cases.withUnsafeBufferPointer { try select(among: $0) }
}

@inlinable @inline(__always)
func select<R>(among cases: UnsafeBufferPointer<SelectCase<R>>) throws -> R {
    // One piece of scratch memory: the engine's cases, then a slot for each.
    let casesSize: Int = cases.count &* MemoryLayout<cco_case>.stride
    var size: Int = casesSize &+ slotAlignment
    for index in cases.indices { size &+= cases[index].slotSize }
    return try withUnsafeTemporaryAllocation(byteCount: size, alignment: slotAlignment) { scratch in
        let start: UnsafeMutableRawPointer = scratch.baseAddress.unsafelyUnwrapped
        let raw: UnsafeMutablePointer<cco_case> = start.bindMemory(to: cco_case.self, capacity: cases.count)
        var slot: UnsafeMutableRawPointer = start + casesSize
        var hasBrackets: Bool = false
        for index in cases.indices {
            (raw + index).initialize(to: cases[index].raw)
            raw[index].slot = slot
            if case .some = cases[index].bracket {
                hasBrackets = true
                cases[index].bracket?.begin(slot)
            }
            slot += cases[index].slotSize
        }

        var chosen: Int = 0
        let status: cco_status = cco_select(raw, cases.count, &chosen)
        if hasBrackets {
            for index in cases.indices {
                cases[index].bracket?.end(raw[index].slot.unsafelyUnwrapped, index == chosen && status.succeeded)
            }
        }
        guard chosen < cases.count else { throw status.error }
        return try cases[chosen].finish(raw[chosen].slot.unsafelyUnwrapped, status)
    }
}
