import Foundation

/// Puts one item in the place of another. Wherever it fails, both contents still exist.
struct ItemReplacement {
    /// The original's real place, past any symbolic links.
    private let target: String
    private let replacement: String
    private let keptBackup: String?
    private let keepsOwnerAndMode: Bool

    init(original: String, replacement: String, backupName: String?, options: FileManager.ItemReplacementOptions) throws
    {
        if let name: String = try backupName?.checkedPath(),
            ["", ".", ".."].contains(name) || name.utf8.contains(.slash)
        {
            throw CocoaError(.fileWriteInvalidFileName, reason: "The backup name '\(name)' is not a plain file name")
        }
        target = try FileSystem.followingLinks(from: original)
        self.replacement = replacement
        // A backup that is to be deleted afterwards would protect nothing that the rename does not.
        keptBackup = backupName.flatMap { (name: String) in
            options.contains(.withoutDeletingBackupItem) ? FileSystem.sibling(of: original, named: name) : nil
        }
        keepsOwnerAndMode = !options.contains(.usingNewMetadataOnly)
    }

    func perform() throws {
        guard let new: stat = FileSystem.status(of: replacement, followingLinks: false) else {
            throw CocoaError(errno: errno, on: .write, path: replacement)
        }
        guard let old: stat = FileSystem.status(of: target) else { return try moveIn() }
        try refuseLoss(old: old, new: new)
        if keepsOwnerAndMode && !new.isSymbolicLink { try FileSystem.copyOwnerAndMode(from: old, to: replacement) }
        if let keptBackup: String = keptBackup { try backUp(old, to: keptBackup) }
        try Self.makingRoom(at: target, fill: moveIn)
    }

    private func refuseLoss(old: stat, new: stat) throws {
        let reason: String
        if FileSystem.status(of: replacement)?.isSameFile(as: old) == true {
            reason = "It and its replacement, \(replacement), are the same item"
        } else if old.isDirectory != new.isDirectory {
            reason = "Only one of it and its replacement, \(replacement), is a directory"
        } else if FileSystem.isInside(replacement, directory: old) || FileSystem.isInside(target, directory: new) {
            reason = "It and its replacement, \(replacement), lie one inside the other"
        } else {
            return
        }
        throw CocoaError(.fileWriteUnknown, reason: reason, path: target)
    }

    /// Copies, so that the original never leaves its place. An earlier backup gives way to a complete new one.
    private func backUp(_ old: stat, to backup: String) throws {
        if let earlier: stat = FileSystem.status(of: backup),
            earlier.isSameFile(as: old) || FileSystem.status(of: replacement)?.isSameFile(as: earlier) == true
                || FileSystem.isInside(replacement, directory: earlier)
                || FileSystem.isInside(target, directory: earlier)
        {
            throw CocoaError(.fileWriteFileExists, reason: "The backup would overwrite one of the items", path: backup)
        }
        try Self.makingRoom(at: backup) { try Self.copy(target, over: backup) }
    }

    private func moveIn() throws {
        try Self.flush(replacement)
        if rename(replacement, target) == 0 { return }
        guard errno == EXDEV else { throw CocoaError(errno: errno, on: .write, path: target) }
        try Self.copy(replacement, over: target)
        try Self.flush(FileSystem.sibling(of: target, named: "."))
        // Its copy is in place, so one that cannot be removed is only a spare.
        try? FileManager.default.removeItem(atPath: replacement)
    }

    /// `rename` cannot replace a directory that has entries, so one is set aside, and put back if `fill` fails.
    private static func makingRoom(at path: String, fill: () throws -> Void) throws {
        guard FileSystem.status(of: path, followingLinks: false)?.isDirectory == true else { return try fill() }
        let aside: String = FileSystem.temporarySibling(of: path)
        try FileSystem.check(.write, path) { rename(path, aside) }
        do {
            try fill()
        } catch {
            try FileSystem.check(.write, aside) { rename(aside, path) }
            throw error
        }
        try FileManager.default.removeItem(atPath: aside)
    }

    private static func copy(_ source: String, over destination: String) throws {
        let staged: String = FileSystem.temporarySibling(of: destination)
        do {
            try FileManager.default.copyItem(atPath: source, toPath: staged)
            if let status: stat = FileSystem.status(of: source, followingLinks: false), !status.isSymbolicLink {
                try FileSystem.copyOwnerAndMode(from: status, to: staged)
            }
            try flush(staged)
            try FileSystem.check(.write, destination) { rename(staged, destination) }
        } catch {
            try? FileManager.default.removeItem(atPath: staged)
            throw error
        }
    }

    /// Has an item's bytes reach the disk before its new name does. Links and pipes have none to flush.
    private static func flush(_ path: String) throws {
        let descriptor: Int32 = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
        guard descriptor >= 0 else { return }
        defer { close(descriptor) }
        if fsync(descriptor) != 0 && errno != EINVAL { throw CocoaError(errno: errno, on: .write, path: path) }
    }
}
