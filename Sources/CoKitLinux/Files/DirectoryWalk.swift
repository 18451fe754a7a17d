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
    func nextRun<Element>(_ transform: (Entry) -> Element) throws -> [Element]? {
        guard let first: Entry = try next() else { return nil }
        var run: [Element] = []
        run.reserveCapacity(undecided == nil ? min(pending.count + 1, DirectoryListing.usualCount) : 1)
        run.append(transform(first))
        while undecided == nil, let entry: Entry = try next() { run.append(transform(entry)) }
        return run
    }

    func allEntries() throws -> [Entry] {
        var entries: [Entry] = []
        while let entry: Entry = try next() { entries.append(entry) }
        return entries
    }

    /// May block. Foundation's enumerator lists nothing, with no error, for a file or a link to a directory.
    static func entries(of subpath: String, under root: String) throws -> [Entry] {
        try DirectoryListing.entries(in: Entry.Directory(path: FileSystem.joined(root, subpath), subpath: subpath))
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
