import Foundation

extension NSKeyedArchiver {
    /// Archives an object graph. Rejects one that could not be read back: an object without `NSCoding`, a cycle, or
    /// more than 512 levels. Leave the objects alone until the promise settles.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and waits for one that has.
    public static func co_archivedData(withRootObject object: Any, requiringSecureCoding: Bool) -> Promise<Data> {
        offload { try ArchiveScreen.archive(object, requiringSecureCoding: requiringSecureCoding) }
    }

    /// Archives an object graph, without requiring secure coding, and writes it atomically. A failure rejects.
    ///
    /// Call it from anywhere. Cancelling drops a write that has not begun, and waits for one that has.
    @discardableResult
    public static func co_archiveRootObject(_ object: Any, toFile path: String) -> Promise<Void> {
        path.change { try FileReplacement.write(ArchiveScreen.archive(object, requiringSecureCoding: false), to: $0) }
    }
}

extension NSKeyedUnarchiver {
    /// Unarchives an object of one class, with secure coding. Another class, or a corrupt archive, is rejected.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and waits for one that has.
    public static func co_unarchivedObject<Object: NSObject & NSCoding>(
        ofClass expected: Object.Type, from data: Data
    ) -> Promise<Object?> {
        offload { try ArchiveDecoder.root(of: data, allowing: [expected]) as? Object }
    }

    /// Unarchives an object with secure coding. `classes` lists what it may be, and what its collections may hold
    /// beside strings, numbers and data. Another class, or a corrupt archive, is rejected.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and waits for one that has.
    public static func co_unarchivedObject(ofClasses classes: [AnyClass], from data: Data) -> Promise<Any?> {
        offload { try ArchiveDecoder.root(of: data, allowing: classes) }
    }

    /// Unarchives an object of whatever class the archive names, so use it only on archives that you trust.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and waits for one that has.
    public static func co_unarchiveObject(with data: Data) -> Promise<Any?> {
        offload { try ArchiveDecoder.root(of: data, allowing: nil) }
    }

    /// Reads a file and unarchives it as `co_unarchiveObject(with:)` does.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public static func co_unarchiveObject(withFile path: String) -> Promise<Any?> {
        path.inspect { try ArchiveDecoder.root(of: FileReader.contents(of: $0), allowing: nil) }
    }
}
