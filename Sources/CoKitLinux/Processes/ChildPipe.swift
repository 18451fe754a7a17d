import CoCore
import Foundation

/// Our end of a pipe to or from a child. It closes when it is released.
struct ChildPipe: Sendable {
    /// What a pipe holds, so that one read can empty it.
    static let capacity: Int = 64 << 10

    let descriptor: PolledDescriptor
    /// The program, for errors.
    private let name: String

    init(owning descriptor: Int32, to name: String) {
        (self.descriptor, self.name) = (PolledDescriptor(owning: descriptor), name)
    }

    func read(into room: UnsafeMutableRawBufferPointer) throws -> Int {
        try descriptor.perform(.read) { try readIfReady($0, into: room) }
    }

    /// For use inside `descriptor.perform`, which supplies the number.
    func readIfReady(_ number: Int32, into room: UnsafeMutableRawBufferPointer) throws -> Int? {
        try SystemCallError.unlessWaiting(Glibc.read(number, room.baseAddress, room.count), "read from \(name)")
    }

    func readToEnd() throws -> Data {
        var all: Data = Data()
        try forEachPiece { all.append(contentsOf: $0) }
        return all
    }

    /// Reads in the background until the end or a close, so that the child neither waits nor gets SIGPIPE.
    func discardTheRest() {
        _ = NetworkThread.run(name: "child's unwanted output") { try? forEachPiece { _ in } }
    }

    func write(_ data: Data) throws {
        try data.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            try descriptor.writeAll(bytes) { (pipe: Int32, rest: UnsafeRawBufferPointer) in
                try withoutPipeSignal {
                    try SystemCallError.unlessWaiting(
                        Glibc.write(pipe, rest.baseAddress, rest.count), "write to \(name)")
                }
            }
        }
    }

    /// Writes as much of `data` as the child wants, and closes.
    func offer(_ data: Data) throws {
        defer { close() }
        do {
            try write(data)
        } catch let error as SystemCallError where error.code == EPIPE {
            // It has read all that it wants, as `head` does.
        }
    }

    func close() {
        descriptor.close()
    }

    private func forEachPiece(_ body: (UnsafeRawBufferPointer) -> Void) throws {
        let room: UnsafeMutableRawBufferPointer = .allocate(byteCount: Self.capacity, alignment: 1)
        defer { room.deallocate() }
        while case let count:Int = try read(into: room), count > 0 {
            body(UnsafeRawBufferPointer(rebasing: room[..<count]))
        }
    }
}
