import Foundation

extension FileManager {
    /// The names in a directory, sorted.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_contentsOfDirectory(atPath path: String) -> Promise<[String]> {
        path.inspect { try DirectoryWalk.entries(of: "", under: $0).map(\.name) }
    }

    /// The items in a directory, sorted by name. Resource values are not fetched ahead, so `keys` has no effect.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_contentsOfDirectory(
        at url: URL, includingPropertiesForKeys keys: [URLResourceKey]?, options: DirectoryEnumerationOptions = []
    ) -> Promise<[URL]> {
        url.inspect { (root: String) in
            let shallow: DirectoryEnumerationOptions = options.intersection(.skipsHiddenFiles).union(
                .skipsSubdirectoryDescendants)
            let walk: DirectoryWalk = DirectoryWalk(
                options: shallow, list: { try DirectoryWalk.entries(of: $0, under: root) })
            return try walk.allEntries().map { $0.url(options: options, root: url) }
        }
    }

    /// The relative path of everything below a directory, in the order of `co_enumerator(atPath:entering:)`.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_subpathsOfDirectory(atPath path: String) -> Promise<[String]> {
        path.inspect { (root: String) in
            try DirectoryWalk(list: { try DirectoryWalk.entries(of: $0, under: root) }).allEntries().map(\.relativePath)
        }
    }

    /// Walks a tree lazily and yields relative paths: depth first, in the order of names, each directory before its
    /// contents. Symbolic links below the root are yielded and not followed.
    ///
    /// A directory is listed only when the walk moves on from it, and only if `shouldEnter` accepts its path. One that
    /// cannot be listed ends the walk with an error.
    ///
    /// A coroutine waits for each listing; any other consumer does it on its own thread. Cancelling or releasing the
    /// generator stops the walk.
    public func co_enumerator(atPath path: String, entering shouldEnter: @escaping (String) -> Bool = { _ in true })
        -> Generator<String>
    {
        let walk: DirectoryWalk = DirectoryWalk(
            shouldEnter: { shouldEnter($0.relativePath) }, list: Self.lister(under: path))
        return Generator(pullingBatches: { try walk.nextRun(\.relativePath) })
    }

    /// Walks a tree as `co_enumerator(atPath:entering:)` does, and yields each item's name, path and type.
    ///
    /// A coroutine waits for each listing; any other consumer does it on its own thread. Cancelling or releasing the
    /// generator stops the walk.
    public func co_walk(atPath path: String, entering shouldEnter: @escaping (DirectoryEntry) -> Bool = { _ in true })
        -> Generator<DirectoryEntry>
    {
        let walk: DirectoryWalk = DirectoryWalk(shouldEnter: shouldEnter, list: Self.lister(under: path))
        return Generator(pullingBatches: { try walk.nextRun { $0 } })
    }

    /// Walks a tree as `co_enumerator(atPath:entering:)` does, and yields URLs. `keys` has no effect.
    ///
    /// A directory that cannot be listed is skipped if `errorHandler` returns true. Otherwise, and with no handler, the
    /// walk ends with that error.
    ///
    /// A coroutine waits for each listing; any other consumer does it on its own thread. Cancelling or releasing the
    /// generator stops the walk.
    public func co_enumerator(
        at url: URL, includingPropertiesForKeys keys: [URLResourceKey]?, options: DirectoryEnumerationOptions = [],
        errorHandler: ((URL, any Error) -> Bool)? = nil
    ) -> Generator<URL> {
        let lister: (String) throws -> [DirectoryWalk.Entry] = Self.lister(under: url)
        func list(_ subpath: String) throws -> [DirectoryWalk.Entry] {
            do {
                return try lister(subpath)
            } catch let error as CocoaError {
                let directory: URL = subpath.isEmpty ? url : url.appendingPathComponent(subpath, isDirectory: true)
                guard errorHandler?(directory, error) == true else { throw error }
                return []
            }
        }
        let walk: DirectoryWalk = DirectoryWalk(options: options, list: list)
        return Generator(pullingBatches: { try walk.nextRun { $0.url(options: options, root: url) } })
    }

    /// Lists directories where that may block. After a cancelled wait, the next call collects that same listing.
    private static func lister(under root: some FileLocation) -> (String) throws -> [DirectoryWalk.Entry] {
        let step: BlockingStep<[DirectoryWalk.Entry]> = BlockingStep()
        return { (subpath: String) in try step.run { try DirectoryWalk.entries(of: subpath, under: root.checkedPath()) }
        }
    }
}
