import CCoCore
import Foundation

/// A path or a URL, as a wrapper was given it.
protocol FileLocation: Sendable {
    /// Throws for what the system would misread as some other file.
    func checkedPath() throws -> String
}

extension String: FileLocation {
    func checkedPath() throws -> String {
        guard withCString(strlen) == utf8.count else {
            throw CocoaError(.fileReadInvalidFileName, reason: "The path \(debugDescription) contains a NUL")
        }
        return self
    }
}

extension URL: FileLocation {
    package func checkedPath() throws -> String {
        guard isFileURL else {
            throw CocoaError(.fileReadUnsupportedScheme, reason: "\(absoluteString) is not a file URL")
        }
        let path: String = self.path
        // `path` leaves this escape as it is, and so names a file that the URL does not.
        let hasEscape: Bool = path.withCString { strchr($0, Int32(UInt8(ascii: "%"))) != nil }
        guard !hasEscape || !self.path(percentEncoded: true).contains("%00") else {
            throw CocoaError(.fileReadInvalidFileName, reason: "\(absoluteString) contains a NUL")
        }
        return try path.checkedPath()
    }
}

private let fileChanges: OrderedWork = OrderedWork()

extension FileLocation {
    /// Runs `work`, which only looks at files, where it may block. Cancelling abandons it. Reads are not ordered: a read
    /// from a FIFO must not hold up the write to it.
    @inline(__always)
    func inspect<Value>(_ work: @escaping (_ path: String) throws -> Value) -> Promise<Value> {
        offload(abandoning: true) { try work(self.checkedPath()) }
    }

    /// The path, if it is worth asking `CachedFile` about: the answer would otherwise take a thread. A helper's plain
    /// system calls are quicker than those that never wait.
    var pathForCache: String? { cco_may_block() ? nil : try? checkedPath() }

    /// Whether it leads to an item, or with `O_DIRECTORY` to a directory, if that can be told at once.
    func cachedExistence(flags: Int32 = 0) -> Promise<Bool>? {
        guard let path: String = pathForCache, let answer: Bool = CachedFile.exists(path, flags: flags) else {
            return nil
        }
        return Promise(settledBy: { answer })
    }

    /// The file's bytes, if they can be had at once.
    var cachedContents: (Data, path: String)? {
        pathForCache.flatMap { (path: String) in CachedFile.contents(of: path).map { ($0, path) } }
    }

    /// Reads the whole file, and gives what `convert` makes of its bytes. That must take no longer than reading them.
    func read<Value>(
        options: Data.ReadingOptions = [], _ convert: @escaping (Data, _ path: String) throws -> Value
    ) -> Promise<Value> {
        if options.isEmpty, let (contents, path): (Data, String) = cachedContents {
            return Promise(settledBy: { try convert(contents, path) })
        }
        return inspect { try convert(FileReader.contents(of: $0, options: options), $0) }
    }

    /// Runs `work` where it may block, after every change asked for earlier to this location or to `other`.
    func change<Value>(
        alongWith other: (any FileLocation)? = nil, _ work: @escaping (_ path: String) throws -> Value
    ) -> Promise<Value> {
        let path: Result<String, any Error> = Result { try checkedPath() }
        var keys: [String] = []
        if case .success(let own) = path { keys.append(own.orderKey) }
        if let second: String = try? other?.checkedPath().orderKey, second != keys.first { keys.append(second) }
        return fileChanges.submit(keys: keys) { try work(path.get()) }
    }
}

extension String {
    /// The absolute path in one spelling. Links stay unresolved, since reading one could block the caller.
    fileprivate var orderKey: String {
        let absolute: String = FileSystem.absolute(self)
        if absolute.utf8.last != .slash, absolute.withCString({ strstr($0, "//") ?? strstr($0, "/.") }) == nil {
            return absolute
        }
        var names: [Substring] = []
        for name: Substring in absolute.utf8.split(separator: .slash).map(Substring.init) where name != "." {
            if name == ".." { _ = names.popLast() } else { names.append(name) }
        }
        return "/" + names.joined(separator: "/")
    }
}
