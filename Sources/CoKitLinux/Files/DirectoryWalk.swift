import Foundation

/// A depth-first walk in the order of names. It follows no link below the root, and holds no descriptor between steps.
final class DirectoryWalk {
    struct Entry {
        let name: String
        /// From the root of the walk.
        let path: String
        let isDirectory: Bool
    }

    private let options: FileManager.DirectoryEnumerationOptions
    private let shouldEnter: (Entry) -> Bool
    private let list: (String) throws -> [Entry]
    /// The next entry is the last.
    private var pending: [(entry: Entry, isLeaving: Bool)] = []
    /// The directory that was visited last, until `shouldEnter` has been asked about it.
    private var undecided: Entry?
    /// The directory to list before going on.
    private var unlisted: String? = ""

    /// `shouldEnter` is asked about each directory after it has been visited. `list` is given a path from the root.
    init(
        options: FileManager.DirectoryEnumerationOptions = [], shouldEnter: @escaping (Entry) -> Bool = { _ in true },
        list: @escaping (String) throws -> [Entry]
    ) {
        self.options = options
        self.shouldEnter = shouldEnter
        self.list = list
    }

    /// If `list` throws, the next call asks it for the same directory again.
    func next() throws -> Entry? {
        if let directory: Entry = undecided.take(), shouldEnter(directory) { unlisted = directory.path }
        if let path: String = unlisted {
            pending += try list(path).reversed().map { ($0, false) }
            unlisted = nil
        }
        while let (entry, isLeaving): (Entry, Bool) = pending.popLast() {
            if options.contains(.skipsHiddenFiles) && entry.name.utf8.first == UInt8(ascii: ".") { continue }
            guard entry.isDirectory, !isLeaving else { return entry }
            if options.contains(.includesDirectoriesPostOrder) { pending.append((entry, true)) }
            if !options.contains(.skipsSubdirectoryDescendants) { undecided = entry }
            return entry
        }
        return nil
    }

    func allEntries() throws -> [Entry] {
        var entries: [Entry] = []
        while let entry: Entry = try next() { entries.append(entry) }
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
