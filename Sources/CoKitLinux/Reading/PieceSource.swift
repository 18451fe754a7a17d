import Foundation

/// Serves a reader from something that delivers pieces of its own size.
final class PieceSource {
    private let next: () throws -> Data?
    private var rest: Data = Data()

    /// `next` waits for a piece that is not empty, and returns nil at the end.
    init(next: @escaping () throws -> Data?) {
        self.next = next
    }

    func read(into room: UnsafeMutableRawBufferPointer) throws -> Int {
        if rest.isEmpty { rest = try next() ?? Data() }
        return rest.moveFirstBytes(to: room)
    }
}

extension Data {
    /// Removes as many bytes from the front as fit in `room`, copies them there and returns how many.
    mutating func moveFirstBytes(to room: UnsafeMutableRawBufferPointer) -> Int {
        let moved: Int = Swift.min(room.count, count)
        prefix(moved).withUnsafeBytes { room.copyMemory(from: $0) }
        self = moved == count ? Data() : dropFirst(moved)
        return moved
    }
}
