import CoCore
import Foundation

/// Reads a descriptor that is someone else's. Other processes may share its flags, so it cannot be made non-blocking.
final class DescriptorSource {
    private let descriptor: Int32
    private lazy var file: PieceSource? = FileReader(duplicatingFile: descriptor).map { (file: FileReader) in
        let step: BlockingStep<Data?> = BlockingStep()
        return PieceSource { try step.run { try file.read() } }
    }

    init(_ descriptor: Int32) {
        self.descriptor = descriptor
    }

    func read(into room: UnsafeMutableRawBufferPointer) throws -> Int {
        // A file always counts as ready, however long its disk takes.
        if let file { return try file.read(into: room) }
        try co_pause()
        while true {
            if let count: Int = try readIfReady(into: room) { return count }
            try co_wait(readable: descriptor)
        }
    }

    private func readIfReady(into room: UnsafeMutableRawBufferPointer) throws -> Int? {
        var request: pollfd = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
        guard descriptor < 0 || poll(&request, 1, 0) > 0 else { return nil }
        return try SystemCallError.unlessWaiting(
            Glibc.read(descriptor, room.baseAddress, room.count), "read from descriptor \(descriptor)")
    }
}
