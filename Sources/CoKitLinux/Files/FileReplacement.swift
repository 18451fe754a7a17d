import Foundation

/// A file's next content, gathered beside it and put in its place in one step. Every call may block.
///
/// Readers see the old file or the whole new one, and a replacement released uncommitted leaves no trace. Unlike
/// Foundation's atomic write, it keeps the file's mode and follows a symbolic link.
final class FileReplacement: Sendable {
    private let writer: FileWriter
    private let original: stat?
    /// Nil for a pipe or a device, which has no content to keep, and which a rename would turn into a plain file.
    private let staging: (path: String, target: String)?
    private let outlivesFailure: Bool

    /// `isPrivate` keeps a new file to its owner until `commit` sets its permissions.
    init(of location: some FileLocation, isPrivate: Bool = false) throws {
        let path: String = try location.checkedPath()
        original = FileSystem.status(of: path)
        outlivesFailure = false
        if original?.isRegularFile == false {
            staging = nil
            writer = try FileWriter(path, flags: 0)
        } else {
            let target: String = try FileSystem.followingLinks(from: path)
            let staged: String = FileSystem.temporarySibling(of: target)
            staging = (staged, target)
            writer = try FileWriter(
                staged, flags: O_EXCL, mode: isPrivate || original != nil ? 0o600 : 0o666, reportedAs: path)
        }
    }

    /// Adds to what an earlier replacement left under the target's name plus `suffix`, and leaves that there unless it
    /// is committed or discarded. Nil while another replacement has it.
    init?(resuming location: some FileLocation, suffix: String) throws {
        let path: String = try location.checkedPath()
        let original: stat? = FileSystem.status(of: path)
        guard original?.isRegularFile != false else {
            throw CocoaError(.featureUnsupported, reason: "Only a regular file can be resumed", path: path)
        }
        let target: String = try FileSystem.followingLinks(from: path)
        let writer: FileWriter = try FileWriter(
            target + suffix, flags: O_APPEND | O_NOFOLLOW, mode: original != nil ? 0o600 : 0o666)
        // The last holder of the lock may have renamed or removed the file after it was opened here.
        guard writer.lock(), writer.isNamed(target + suffix) else { return nil }
        (self.writer, self.original, staging, outlivesFailure) = (writer, original, (target + suffix, target), true)
    }

    deinit {
        if outlivesFailure { writer.unlock() } else { discard() }
    }

    var length: Int { writer.status?.st_size ?? 0 }

    /// Does nothing after a commit.
    func discard() {
        if let path: String = staging?.path, writer.isNamed(path) { unlink(path) }
    }

    func truncate() throws {
        try writer.truncate()
    }

    static func write(_ data: Data, to path: String, attributes: [FileAttributeKey: Any] = [:]) throws {
        let replacement: FileReplacement = try FileReplacement(
            of: path, isPrivate: attributes[.posixPermissions] != nil)
        try replacement.append(data)
        try replacement.commit(attributes: attributes)
    }

    func append(_ data: Data) throws {
        try writer.append(data)
    }

    func commit(attributes: [FileAttributeKey: Any] = [:]) throws {
        guard let (staged, target): (String, String) = staging else { return }
        if let original: stat = original { try FileSystem.copyOwnerAndMode(from: original, to: staged) }
        if !attributes.isEmpty { try FileManager.default.setAttributes(attributes, ofItemAtPath: staged) }
        // Without this, a power cut could keep the rename and lose the bytes.
        try writer.synchronize()
        try FileSystem.check(.write, writer.name) { rename(staged, target) }
    }
}
