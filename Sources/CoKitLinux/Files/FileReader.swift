import Foundation

/// A file, pipe or device that is open for reading, and closed on release. Opening and reading may block.
final class FileReader {
    /// Large enough to make handing a read over cheap, small enough to stay in the cache. A guess.
    static let pieceSize: Int = 64 << 10

    let path: String
    private let descriptor: Int32

    init(_ location: some FileLocation) throws {
        let path: String = try location.checkedPath()
        self.path = path
        descriptor = try FileSystem.check(.read, path) {
            path.withCString { open($0, O_RDONLY | O_CLOEXEC | O_NOCTTY) }
        }
    }

    /// Nil unless `original` is open on a disk. A read that outlasts its caller then cannot meet a reused number.
    init?(duplicatingFile original: Int32) {
        guard let status: stat = FileSystem.status(ofDescriptor: original), status.isRegularFile || status.isDisk else {
            return nil
        }
        let duplicate: Int32 = fcntl(original, F_DUPFD_CLOEXEC, 0)
        guard duplicate >= 0 else { return nil }
        (path, descriptor) = ("descriptor \(original)", duplicate)
    }

    deinit {
        close(descriptor)
    }

    /// The size of a regular file. Nil for anything else.
    var length: Int? {
        FileSystem.status(ofDescriptor: descriptor).flatMap { $0.isRegularFile ? $0.st_size : nil }
    }

    /// Nil at the end. A pipe gives what it has, which may be less than `limit`.
    func read(upTo limit: Int = pieceSize) throws -> Data? {
        guard let piece: Data = try Data(upTo: limit, fill: read(into:)) else {
            throw CocoaError(.fileReadTooLarge, reason: "There is no memory for \(limit) bytes", path: path)
        }
        return piece.isEmpty ? nil : piece
    }

    /// Returns 0 at the end.
    func read(into room: UnsafeMutableRawBufferPointer) throws -> Int {
        try FileSystem.check(.read, path) { Glibc.read(descriptor, room.baseAddress, room.count) }
    }

    /// Foundation is asked only to map a file: it refuses pipes and devices, and leaks a page for each empty file.
    static func contents(of path: String, options: Data.ReadingOptions = []) throws -> Data {
        if !options.isDisjoint(with: [.mappedIfSafe, .alwaysMapped]), let status: stat = FileSystem.status(of: path),
            status.isRegularFile, status.st_size > 0
        {
            return try Data(
                contentsOf: URL(fileURLWithPath: FileSystem.absolute(path), isDirectory: false), options: options)
        }
        return try FileReader(path).readToEnd()
    }

    private func readToEnd() throws -> Data {
        var contents: Data = Data()
        if let status: stat = FileSystem.status(ofDescriptor: descriptor), status.isRegularFile, status.st_size > 0 {
            CachedFile.learn(from: descriptor, status: status)
            // A read with room for one more byte that stops at the stated size has met the end.
            contents = try read(upTo: status.st_size + 1) ?? contents
            if contents.count == status.st_size { return contents }
        }
        while let piece: Data = try read() { contents.append(piece) }
        return contents
    }
}

extension Data {
    /// The bytes that `fill` writes, of which it returns the count. Nil if that is negative, or if there is no memory.
    init?(upTo limit: Int, fill: (UnsafeMutableRawBufferPointer) throws -> Int) rethrows {
        // Unlike `Data(count:)`, this does not first fill the room with zeros.
        guard let room: UnsafeMutableRawPointer = malloc(limit) else { return nil }
        var count: Int = -1
        defer { if count <= 0 { free(room) } }
        count = try fill(UnsafeMutableRawBufferPointer(start: room, count: limit))
        guard count >= 0 else { return nil }
        self = count == 0 ? Data() : Data(bytesNoCopy: realloc(room, count) ?? room, count: count, deallocator: .free)
    }
}
