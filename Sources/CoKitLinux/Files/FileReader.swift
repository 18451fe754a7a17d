import Foundation

/// A file, pipe or device that is open for reading, and closed on release. Opening and reading may block.
final class FileReader {
    /// Large enough to make a trip to the blocking pool cheap, small enough to stay in the cache. A guess.
    static let pieceSize: Int = 64 << 10

    let path: String
    private let descriptor: Int32

    init(_ location: some FileLocation) throws {
        let path: String = try location.checkedPath()
        self.path = path
        descriptor = try FileSystem.check(.read, path) { open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) }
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
        var piece: Data = Data(count: limit)
        piece.count = try piece.withUnsafeMutableBytes { try read(into: $0) }
        return piece.isEmpty ? nil : piece
    }

    /// Returns 0 at the end.
    func read(into room: UnsafeMutableRawBufferPointer) throws -> Int {
        try FileSystem.check(.read, path) { Glibc.read(descriptor, room.baseAddress, room.count) }
    }

    /// Foundation can map a regular file, but refuses pipes and devices, and leaks a page for each empty file.
    static func contents(of path: String, options: Data.ReadingOptions = []) throws -> Data {
        if let status: stat = FileSystem.status(of: path), status.isRegularFile, status.st_size > 0 {
            return try Data(
                contentsOf: URL(fileURLWithPath: FileSystem.absolute(path), isDirectory: false), options: options)
        }
        let reader: FileReader = try FileReader(path)
        var contents: Data = Data()
        while let piece: Data = try reader.read() { contents.append(piece) }
        return contents
    }
}
