import Foundation

// Each of these runs after the changes to the same path that were asked for before it.
extension FileManager {
    /// Creates a directory at a path.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_createDirectory(
        atPath path: String, withIntermediateDirectories createIntermediates: Bool,
        attributes: [FileAttributeKey: Any]? = nil
    ) -> Promise<Void> {
        path.change {
            try self.createDirectory(
                atPath: $0, withIntermediateDirectories: createIntermediates,
                attributes: attributes?.checkedForSetting())
        }
    }

    /// Creates a directory at a file URL.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_createDirectory(
        at url: URL, withIntermediateDirectories createIntermediates: Bool, attributes: [FileAttributeKey: Any]? = nil
    ) -> Promise<Void> {
        url.change {
            try self.createDirectory(
                atPath: $0, withIntermediateDirectories: createIntermediates,
                attributes: attributes?.checkedForSetting())
        }
    }

    /// Creates or replaces a file atomically, with its attributes already set. As in Foundation, a failure gives false;
    /// `Data.co_write(to:options:)` says why it failed.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_createFile(atPath path: String, contents data: Data?, attributes: [FileAttributeKey: Any]? = nil)
        -> Promise<Bool>
    {
        path.change { (path: String) in
            let checked: [FileAttributeKey: Any] = try attributes?.checkedForSetting() ?? [:]
            return (try? FileReplacement.write(data ?? Data(), to: path, attributes: checked)) != nil
        }
    }

    /// Copies a file or a tree to a path that is not yet in use.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_copyItem(atPath source: String, toPath destination: String) -> Promise<Void> {
        destination.change { try self.copyItem(atPath: Self.source(source, notAround: $0), toPath: $0) }
    }

    /// Copies a file or a tree to a file URL that is not yet in use.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_copyItem(at source: URL, to destination: URL) -> Promise<Void> {
        destination.change { try self.copyItem(atPath: Self.source(source, notAround: $0), toPath: $0) }
    }

    /// Moves a file or a tree to a path that is not yet in use.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_moveItem(atPath source: String, toPath destination: String) -> Promise<Void> {
        destination.change(alongWith: source) {
            try self.moveItem(atPath: Self.source(source, notAround: $0), toPath: $0)
        }
    }

    /// Moves a file or a tree to a file URL that is not yet in use.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_moveItem(at source: URL, to destination: URL) -> Promise<Void> {
        destination.change(alongWith: source) {
            try self.moveItem(atPath: Self.source(source, notAround: $0), toPath: $0)
        }
    }

    /// Makes a hard link to a file, or to each file of a tree, at a path.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_linkItem(atPath source: String, toPath destination: String) -> Promise<Void> {
        destination.change { try self.linkItem(atPath: Self.source(source, notAround: $0), toPath: $0) }
    }

    /// Makes a hard link to a file, or to each file of a tree, at a file URL.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_linkItem(at source: URL, to destination: URL) -> Promise<Void> {
        destination.change { try self.linkItem(atPath: Self.source(source, notAround: $0), toPath: $0) }
    }

    /// Removes the file, link or tree at a path.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_removeItem(atPath path: String) -> Promise<Void> {
        path.change(removeItem(atPath:))
    }

    /// Removes the file, link or tree at a file URL.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_removeItem(at url: URL) -> Promise<Void> {
        url.change(removeItem(atPath:))
    }

    /// Moves a new item into the place of the original, which need not exist, and gives the original's URL.
    ///
    /// A file is replaced atomically, also from another file system. A symbolic link to the original is followed. The
    /// result has the original's mode unless `options` has `.usingNewMetadataOnly`. The backup is left beside the
    /// original if `options` has `.withoutDeletingBackupItem`. A failure loses neither item's content.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_replaceItemAt(
        _ original: URL, withItemAt newItem: URL, backupItemName: String? = nil, options: ItemReplacementOptions = []
    ) -> Promise<URL?> {
        original.change(alongWith: newItem) { (path: String) in
            try ItemReplacement(
                original: path, replacement: newItem.checkedPath(), backupName: backupItemName, options: options
            ).perform()
            return original
        }
    }

    /// Creates a symbolic link at a path. The destination need not exist.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_createSymbolicLink(atPath path: String, withDestinationPath destination: String) -> Promise<Void> {
        path.change { try self.createSymbolicLink(atPath: $0, withDestinationPath: destination.checkedPath()) }
    }

    /// Creates a symbolic link at a file URL. The destination need not exist.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_createSymbolicLink(at url: URL, withDestinationURL destination: URL) -> Promise<Void> {
        url.change { try self.createSymbolicLink(atPath: $0, withDestinationPath: destination.checkedPath()) }
    }

    /// Sets an item's attributes. A value of the wrong type, or out of range, is rejected before any is set.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_setAttributes(_ attributes: [FileAttributeKey: Any], ofItemAtPath path: String) -> Promise<Void> {
        path.change { try self.setAttributes(attributes.checkedForSetting(), ofItemAtPath: $0) }
    }

    /// Foundation would copy a directory into itself, meeting its own output on the way.
    private static func source(_ source: some FileLocation, notAround destination: String) throws -> String {
        let path: String = try source.checkedPath()
        if let status: stat = FileSystem.status(of: path, followingLinks: false), status.isDirectory,
            FileSystem.isInside(destination, directory: status)
        {
            throw CocoaError(.fileWriteInvalidFileName, reason: "It is inside its source, \(path)", path: destination)
        }
        return path
    }
}
