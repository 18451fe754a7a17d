import Foundation

/// A path or a URL, as a wrapper was given it.
protocol FileLocation: Sendable {
    /// Throws for what the system would misread as some other file.
    func checkedPath() throws -> String
}

extension String: FileLocation {
    func checkedPath() throws -> String {
        guard !utf8.contains(0) else {
            throw CocoaError(.fileReadInvalidFileName, reason: "The path \(debugDescription) contains a NUL")
        }
        return self
    }
}

extension URL: FileLocation {
    func checkedPath() throws -> String {
        guard isFileURL else {
            throw CocoaError(.fileReadUnsupportedScheme, reason: "\(absoluteString) is not a file URL")
        }
        // `path` leaves this escape as it is, and so names a file that the URL does not.
        guard !path(percentEncoded: true).contains("%00") else {
            throw CocoaError(.fileReadInvalidFileName, reason: "\(absoluteString) contains a NUL")
        }
        return try path.checkedPath()
    }
}

private let fileChanges: OrderedWork = OrderedWork()

extension FileLocation {
    /// Runs `work` on the blocking pool. Reads are not ordered: a read from a FIFO must not hold up the write to it.
    func inspect<Value>(_ work: @escaping (_ path: String) throws -> Value) -> Promise<Value> {
        offload { try work(self.checkedPath()) }
    }

    /// Runs `work` on the blocking pool, after every change asked for earlier to this location or to `other`.
    func change<Value>(
        alongWith other: (any FileLocation)? = nil, _ work: @escaping (_ path: String) throws -> Value
    ) -> Promise<Value> {
        let keys: Set<String> = Set([orderKey, other?.orderKey].compactMap { $0 })
        return fileChanges.submit(keys: keys) { try work(self.checkedPath()) }
    }

    /// The absolute path in one spelling. Links stay unresolved, since reading one could block the caller.
    private var orderKey: String? {
        guard let path: String = try? checkedPath() else { return nil }
        let absolute: String = FileSystem.absolute(path)
        var names: [Substring] = []
        for name: Substring in absolute.utf8.split(separator: .slash).map(Substring.init) where name != "." {
            if name == ".." { _ = names.popLast() } else { names.append(name) }
        }
        return names.joined(separator: "/")
    }
}
