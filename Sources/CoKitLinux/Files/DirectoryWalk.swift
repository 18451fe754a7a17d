import Foundation

/// A depth-first walk in the order of names. It follows no link below the root, and holds no descriptor between steps.
struct DirectoryWalk {
    struct Entry {
        let name: String
        /// From the root of the walk.
        let path: String
        let isDirectory: Bool
    }

    var options: FileManager.DirectoryEnumerationOptions = []
    /// Asked about each directory, after it has been visited.
    var shouldEnter: (Entry) -> Bool = { _ in true }
    /// Lists a directory, given its path from the root.
    let list: (String) throws -> [Entry]

    func run(visiting visit: (Entry) throws -> Void) throws {
        var pending: [(entry: Entry, isLeaving: Bool)] = try list("").reversed().map { ($0, false) }
        while let (entry, isLeaving): (Entry, Bool) = pending.popLast() {
            if options.contains(.skipsHiddenFiles) && entry.name.utf8.first == UInt8(ascii: ".") { continue }
            try visit(entry)
            guard entry.isDirectory, !isLeaving else { continue }
            if options.contains(.includesDirectoriesPostOrder) { pending.append((entry, true)) }
            guard !options.contains(.skipsSubdirectoryDescendants), shouldEnter(entry) else { continue }
            pending += try list(entry.path).reversed().map { ($0, false) }
        }
    }

    func allEntries() throws -> [Entry] {
        var entries: [Entry] = []
        try run { entries.append($0) }
        return entries
    }

    /// May block. Foundation's enumerator lists nothing, with no error, for a file or a link to a directory.
    static func entries(of subpath: String, under root: String) throws -> [Entry] {
        let path: String = subpath.isEmpty ? root : root + "/" + subpath
        guard let directory: OpaquePointer = opendir(path) else {
            throw CocoaError(errno: errno, on: .read, path: path)
        }
        defer { closedir(directory) }
        var entries: [Entry] = []
        while let record: UnsafeMutablePointer<dirent> = try nextRecord(in: directory, at: path) {
            // A record ends with its name, so reading `d_name` as a whole would run past the buffer.
            let nameOffset: Int = MemoryLayout<dirent>.offset(of: \.d_name)!
            let name: String = String(
                cString: (UnsafeRawPointer(record) + nameOffset).assumingMemoryBound(to: CChar.self))
            if name == "." || name == ".." { continue }
            let isDirectory: Bool =
                record.pointee.d_type == DT_UNKNOWN
                ? FileSystem.status(of: path + "/" + name, followingLinks: false)?.isDirectory == true
                : record.pointee.d_type == DT_DIR
            entries.append(
                Entry(name: name, path: subpath.isEmpty ? name : subpath + "/" + name, isDirectory: isDirectory))
        }
        return entries.sorted { $0.name < $1.name }
    }

    private static func nextRecord(in directory: OpaquePointer, at path: String) throws -> UnsafeMutablePointer<dirent>?
    {
        // Only `errno` tells a failure from the end.
        errno = 0
        let record: UnsafeMutablePointer<dirent>? = readdir(directory)
        if record == nil && errno != 0 { throw CocoaError(errno: errno, on: .read, path: path) }
        return record
    }
}

extension DirectoryWalk.Entry {
    func url(under root: URL, options: FileManager.DirectoryEnumerationOptions) -> URL {
        guard options.contains(.producesRelativePathURLs) else {
            return root.appendingPathComponent(path, isDirectory: isDirectory)
        }
        let base: URL = URL(fileURLWithPath: root.path, isDirectory: true)
        // `URL` would expand a leading tilde.
        return URL(
            fileURLWithPath: path.hasPrefix("~") ? "./" + path : path, isDirectory: isDirectory, relativeTo: base)
    }
}
