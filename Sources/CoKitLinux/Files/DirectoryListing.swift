import CLinuxFiles
import Foundation

/// Reads one directory. It may block.
enum DirectoryListing {
    /// Room for this many entries is made at once, which is enough for most directories.
    static let usualCount: Int = 32
    private static let bytesInOneRead: Int = 8 << 10

    /// In the order of their names.
    static func entries(in directory: DirectoryEntry.Directory) throws -> [DirectoryEntry] {
        // Each record is a type and then a name with its NUL. They are sorted as bytes, which is far quicker.
        var records: [UInt8] = []
        var starts: [Int] = []
        records.reserveCapacity(24 * usualCount)
        starts.reserveCapacity(usualCount)
        try forEachName(in: directory.path) { (name: UnsafePointer<CChar>, kind: UInt8) in
            records.append(kind)
            starts.append(records.count)
            records.append(contentsOf: UnsafeRawBufferPointer(start: name, count: strlen(name) + 1))
        }
        let entries: [DirectoryEntry] = records.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            guard let base: UnsafePointer<CChar> = bytes.baseAddress?.assumingMemoryBound(to: CChar.self) else {
                return []
            }
            return sorted(namesAt: starts, from: base).map {
                DirectoryEntry(name: String(cString: base + $0), directory: directory, kind: bytes[$0 - 1])
            }
        }
        // Outside ASCII, strings are ordered by their composed forms.
        return records.reduce(0, |) < 0x80 ? entries : entries.sorted { $0.name < $1.name }
    }

    /// Most pairs are told apart by one number: the first eight bytes after those that all the names share.
    private static func sorted(namesAt starts: [Int], from base: UnsafePointer<CChar>) -> [Int] {
        guard let first: Int = starts.first else { return [] }
        let shared: Int = starts.reduce(strlen(base + first)) { (length: Int, start: Int) in
            (0..<length).first { base[start + $0] != base[first + $0] } ?? length
        }
        var keyed: [(key: UInt64, start: Int)] = starts.map { (start: Int) in
            var key: UInt64 = 0
            memcpy(&key, base + start + shared, strnlen(base + start + shared, 8))
            return (key.bigEndian, start)
        }
        keyed.sort { $0.key != $1.key ? $0.key < $1.key : strcmp(base + $0.start, base + $1.start) < 0 }
        return keyed.map(\.start)
    }

    private static func forEachName(in path: String, _ body: (UnsafePointer<CChar>, _ kind: UInt8) -> Void) throws {
        let descriptor: Int32 = try FileSystem.check(.read, path) {
            path.withCString { open($0, O_RDONLY | O_DIRECTORY | O_CLOEXEC) }
        }
        defer { close(descriptor) }
        let buffer: UnsafeMutableRawPointer = .allocate(
            byteCount: bytesInOneRead, alignment: MemoryLayout<dirent>.alignment)
        defer { buffer.deallocate() }
        while true {
            let size: Int = try FileSystem.check(.read, path) {
                let size: Int = cokit_read_directory(descriptor, buffer, bytesInOneRead)
                return size < 0 && errno == ENOENT ? 0 : size  // It has been removed meanwhile, and so is empty.
            }
            if size == 0 { return }
            var offset: Int = 0
            while offset < size {
                let record: UnsafePointer<dirent> = UnsafeRawPointer(buffer + offset).assumingMemoryBound(
                    to: dirent.self)
                // A record ends with its name, so reading `d_name` as a whole would run past the buffer.
                let name: UnsafePointer<CChar> = (UnsafeRawPointer(record) + MemoryLayout<dirent>.offset(of: \.d_name)!)
                    .assumingMemoryBound(to: CChar.self)
                offset += Int(record.pointee.d_reclen)
                if strcmp(name, ".") == 0 || strcmp(name, "..") == 0 { continue }
                body(name, kind(of: record, named: name, in: descriptor))
            }
        }
    }

    private static func kind(of record: UnsafePointer<dirent>, named name: UnsafePointer<CChar>, in directory: Int32)
        -> UInt8
    {
        var status: stat = stat()
        // A few file systems list no types. The top four bits of a mode are the same number.
        guard record.pointee.d_type == DT_UNKNOWN, fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0
        else { return record.pointee.d_type }
        return UInt8((status.st_mode & S_IFMT) >> 12)
    }
}
