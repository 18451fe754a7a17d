import CCoCore

extension Duration {
    /// Rounded up, and held within `Int64`, whose largest value means never.
    @usableFromInline
    package var engineNanoseconds: Int64 {
        let perNanosecond: Int128 = 1_000_000_000
        // A billion is a multiple of 512, so up to an hour 64-bit division does. The 128-bit kind is a library call.
        if let small = Int64(exactly: attoseconds >> 9), small >= 0 {
            let odd: Int64 = attoseconds & 511 == 0 ? 0 : 1
            let divisor: Int64 = Int64(perNanosecond >> 9)
            return small / divisor + (small % divisor + odd == 0 ? 0 : 1)
        }
        return attoseconds < 0 ? 0 : Int64(clamping: (attoseconds - 1) / perNanosecond + 1)
    }
}

extension StaticString {
    @inlinable
    var engineText: UnsafePointer<CChar> {
        UnsafeRawPointer((hasPointerRepresentation ? self : "unknown").utf8Start).assumingMemoryBound(to: CChar.self)
    }
}

extension cco_site {
    @inlinable
    package init(_ file: StaticString, _ line: UInt) {
        self.init(file: file.engineText, line: UInt32(clamping: line))
    }
}

/// The engine takes 0 for the default, and raises a small size to its least.
@inlinable
func engineStackSize(_ requested: Int?) -> Int {
    requested.map { max($0, 1) } ?? 0
}

extension cco_element {
    /// How the engine moves and destroys an `Element`.
    @inlinable
    init<Element>(for type: Element.Type) {
        self.init(
            type, size: MemoryLayout<Element>.size == 0 ? 0 : MemoryLayout<Element>.stride,
            alignment: MemoryLayout<Element>.alignment, isPlain: _isPOD(type), movesBytewise: _isBitwiseTakable(type))
    }

    @usableFromInline
    init(_ type: Any.Type, size: Int, alignment: Int, isPlain: Bool, movesBytewise: Bool) {
        let pointer: UnsafeMutableRawPointer = unsafeBitCast(type, to: UnsafeMutableRawPointer.self)
        self.init(size: size, alignment: alignment, type: pointer, move: nil, destroy: nil)
        if !movesBytewise { move = { moveElement(unsafeBitCast($0, to: Any.Type.self), $1, $2) } }
        if !isPlain { destroy = { destroyElement(unsafeBitCast($0, to: Any.Type.self), $1) } }
    }
}

private func moveElement(_ type: Any.Type, _ target: UnsafeMutableRawPointer, _ source: UnsafeMutableRawPointer) {
    func move<Element>(_ type: Element.Type) {
        target.moveInitializeMemory(as: type, from: source.assumingMemoryBound(to: type), count: 1)
    }
    _openExistential(type, do: move)
}

private func destroyElement(_ type: Any.Type, _ element: UnsafeMutableRawPointer) {
    func destroy<Element>(_ type: Element.Type) {
        element.assumingMemoryBound(to: type).deinitialize(count: 1)
    }
    _openExistential(type, do: destroy)
}

extension cco_case {
    @inlinable
    init(_ kind: cco_case_kind, _ source: OpaquePointer?, slot: UnsafeMutableRawPointer? = nil) {
        self.init(kind: kind, source: UnsafeMutableRawPointer(source), slot: slot, nanoseconds: 0)
    }
}
