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

    deinit {
        close(descriptor)
    }

    /// The size of a regular file. Nil for anything else.
    var length: Int? {
        var status: stat = stat()
        return fstat(descriptor, &status) == 0 && status.isRegularFile ? status.st_size : nil
    }

    /// Nil at the end. A pipe gives what it has, which may be less than `limit`.
    func read(upTo limit: Int = pieceSize) throws -> Data? {
        var piece: Data = Data(count: limit)
        piece.count = try piece.withUnsafeMutableBytes { (buffer: UnsafeMutableRawBufferPointer) in
            try FileSystem.check(.read, path) { Glibc.read(descriptor, buffer.baseAddress, limit) }
        }
        return piece.isEmpty ? nil : piece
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
