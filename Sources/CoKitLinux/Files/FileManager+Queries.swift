import Foundation

extension FileManager {
    /// Whether an item exists, following symbolic links.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_fileExists(atPath path: String) -> Promise<Bool> {
        path.cachedExistence() ?? path.inspect(FileSystem.exists)
    }

    /// Whether a directory exists, following symbolic links. It stands in for `fileExists(atPath:isDirectory:)`.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_directoryExists(atPath path: String) -> Promise<Bool> {
        path.cachedExistence(flags: O_DIRECTORY) ?? path.inspect { FileSystem.status(of: $0)?.isDirectory == true }
    }

    /// Whether this process may read an item.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_isReadableFile(atPath path: String) -> Promise<Bool> {
        path.inspect(isReadableFile(atPath:))
    }

    /// Whether this process may write to an item.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_isWritableFile(atPath path: String) -> Promise<Bool> {
        path.inspect(isWritableFile(atPath:))
    }

    /// Whether this process may execute an item.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_isExecutableFile(atPath path: String) -> Promise<Bool> {
        path.inspect(isExecutableFile(atPath:))
    }

    /// Whether this process may delete an item.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_isDeletableFile(atPath path: String) -> Promise<Bool> {
        path.inspect(isDeletableFile(atPath:))
    }

    /// A file's bytes. As in Foundation, a failure gives nil; `Data.co_contents(of:options:)` says why it failed.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_contents(atPath path: String) -> Promise<Data?> {
        if let (contents, _): (Data, String) = path.cachedContents {
            return Promise(settledBy: { contents })
        }
        return path.inspect { try? FileReader.contents(of: $0) }
    }

    /// Whether two files, links or trees have the same contents.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_contentsEqual(atPath path: String, andPath other: String) -> Promise<Bool> {
        path.inspect { try self.contentsEqual(atPath: $0, andPath: other.checkedPath()) }
    }

    /// The attributes of an item, or of a symbolic link itself.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_attributesOfItem(atPath path: String) -> Promise<[FileAttributeKey: Any]> {
        path.inspect(attributesOfItem(atPath:))
    }

    /// The size and free space of the file system that holds a path.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_attributesOfFileSystem(forPath path: String) -> Promise<[FileAttributeKey: Any]> {
        path.inspect(attributesOfFileSystem(forPath:))
    }

    /// What a symbolic link points to, as it was written.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_destinationOfSymbolicLink(atPath path: String) -> Promise<String> {
        path.inspect(destinationOfSymbolicLink(atPath:))
    }
}
