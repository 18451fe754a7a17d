import Foundation

/// A depth-first walk in the order of names. It follows no link below the root, and holds no descriptor between steps.
final class DirectoryWalk {
    typealias Entry = DirectoryEntry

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
        if let directory: Entry = undecided.take(), shouldEnter(directory) { unlisted = directory.relativePath }
        if let path: String = unlisted {
            for entry: Entry in try list(path).reversed() { pending.append((entry, false)) }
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

    /// The next entries, up to where a directory would have to be asked about or listed. Nil at the end.
    func nextRun() throws -> [Entry]? {
        guard var run: [Entry] = try next().map({ [$0] }) else { return nil }
        while undecided == nil, let entry: Entry = try next() { run.append(entry) }
        return run
    }

    func allEntries() throws -> [Entry] {
        var entries: [Entry] = []
        while let entry: Entry = try next() { entries.append(entry) }
        return entries
    }

    /// May block. Foundation's enumerator lists nothing, with no error, for a file or a link to a directory.
    static func entries(of subpath: String, under root: String) throws -> [Entry] {
        let path: String = FileSystem.joined(root, subpath)
        guard let directory: OpaquePointer = opendir(path) else {
            throw CocoaError(errno: errno, on: .read, path: path)
        }
        defer { closedir(directory) }
        // Each record is a type and then a name with its NUL. They are sorted as bytes, which is far quicker.
        var records: [UInt8] = []
        var starts: [Int] = []
        while let record: UnsafeMutablePointer<dirent> = try nextRecord(in: directory, at: path) {
            // A record ends with its name, so reading `d_name` as a whole would run past the buffer.
            let name: UnsafePointer<CChar> = (UnsafeRawPointer(record) + MemoryLayout<dirent>.offset(of: \.d_name)!)
                .assumingMemoryBound(to: CChar.self)
            if strcmp(name, ".") == 0 || strcmp(name, "..") == 0 { continue }
            records.append(kind(of: record, named: name, in: directory))
            starts.append(records.count)
            records.append(contentsOf: UnsafeRawBufferPointer(start: name, count: strlen(name) + 1))
        }
        let parent: Entry.Directory = Entry.Directory(path: path, subpath: subpath)
        let entries: [Entry] = records.withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            guard let base: UnsafePointer<CChar> = bytes.baseAddress?.assumingMemoryBound(to: CChar.self) else {
                return []
            }
            starts.sort { strcmp(base + $0, base + $1) < 0 }
            return starts.map { Entry(name: String(cString: base + $0), directory: parent, kind: bytes[$0 - 1]) }
        }
        // Outside ASCII, strings are ordered by their composed forms.
        return records.reduce(0, |) < 0x80 ? entries : entries.sorted { $0.name < $1.name }
    }

    private static func kind(
        of record: UnsafePointer<dirent>, named name: UnsafePointer<CChar>, in directory: OpaquePointer
    ) -> UInt8 {
        var status: stat = stat()
        // A few file systems list no types. The top four bits of a mode are the same number.
        guard record.pointee.d_type == DT_UNKNOWN, fstatat(dirfd(directory), name, &status, AT_SYMLINK_NOFOLLOW) == 0
        else { return record.pointee.d_type }
        return UInt8((status.st_mode & S_IFMT) >> 12)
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

extension DirectoryEntry {
    func url(options: FileManager.DirectoryEnumerationOptions, root: URL) -> URL {
        guard options.contains(.producesRelativePathURLs) else { return url }
        let base: URL = URL(fileURLWithPath: root.path, isDirectory: true)
        // `URL` would expand a leading tilde.
        let path: String = relativePath.hasPrefix("~") ? "./" + relativePath : relativePath
        return URL(fileURLWithPath: path, isDirectory: isDirectory, relativeTo: base)
    }
}
