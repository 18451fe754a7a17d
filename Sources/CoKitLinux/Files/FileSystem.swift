import Foundation

extension UInt8 {
    /// Paths are split as bytes: to `String`, a slash and a combining mark after it are one character.
    static let slash: UInt8 = UInt8(ascii: "/")
}

extension stat {
    var isDirectory: Bool { st_mode & S_IFMT == S_IFDIR }
    var isRegularFile: Bool { st_mode & S_IFMT == S_IFREG }
    var isSymbolicLink: Bool { st_mode & S_IFMT == S_IFLNK }
    var isSocket: Bool { st_mode & S_IFMT == S_IFSOCK }
    var isDisk: Bool { st_mode & S_IFMT == S_IFBLK }
    var permissions: mode_t { st_mode & 0o7777 }

    func isSameFile(as other: stat) -> Bool { st_dev == other.st_dev && st_ino == other.st_ino }
}

/// The system calls under the file wrappers. They may block.
enum FileSystem {
    /// The kernel's own limit on the links in one lookup.
    private static let maximumLinks: Int = 40

    /// Repeats `call` while a signal interrupts it, and throws if it fails.
    @discardableResult
    static func check<Status: SignedInteger>(
        _ access: CocoaError.FileAccess, _ path: String, _ call: () -> Status
    ) throws -> Status {
        while true {
            let status: Status = call()
            if status >= 0 { return status }
            if errno != EINTR { throw CocoaError(errno: errno, on: access, path: path) }
        }
    }

    /// Nil if the item cannot be reached.
    static func status(of path: String, followingLinks: Bool = true) -> stat? {
        var status: stat = stat()
        let flags: Int32 = followingLinks ? 0 : AT_SYMLINK_NOFOLLOW
        return path.withCString { fstatat(AT_FDCWD, $0, &status, flags) } == 0 ? status : nil
    }

    static func exists(_ path: String) -> Bool {
        // A quarter quicker than `stat`, but some containers refuse the call.
        path.withCString { faccessat(AT_FDCWD, $0, F_OK, AT_EACCESS) } == 0
            || (errno == EPERM && status(of: path) != nil)
    }

    static func status(ofDescriptor descriptor: Int32) -> stat? {
        var status: stat = stat()
        return fstat(descriptor, &status) == 0 ? status : nil
    }

    /// Looks at no file, and leaves a leading tilde alone, which `URL` would expand.
    static func absolute(_ path: String) -> String {
        path.utf8.first == .slash ? path : FileManager.default.currentDirectoryPath + "/" + path
    }

    /// Either may be empty.
    static func joined(_ directory: String, _ name: String) -> String {
        if directory.isEmpty || name.isEmpty { return directory.isEmpty ? name : directory }
        var (directory, name): (String, String) = (directory, name)
        return directory.withUTF8 { (first: UnsafeBufferPointer<UInt8>) in
            name.withUTF8 { (second: UnsafeBufferPointer<UInt8>) in
                // In one allocation: a walk does this for every entry.
                let start: Int = first.count + (first.last == .slash ? 0 : 1)
                return String(unsafeUninitializedCapacity: start + second.count) {
                    _ = $0.initialize(fromContentsOf: first)
                    $0[start - 1] = .slash
                    return $0[start...].initialize(fromContentsOf: second)
                }
            }
        }
    }

    /// The path of `name` in the directory that holds `path`.
    static func sibling(of path: String, named name: String) -> String {
        let bytes: String.UTF8View = path.utf8
        let lastName: String.Index = bytes.lastIndex { $0 != .slash } ?? bytes.endIndex
        guard let slash: String.Index = bytes[..<lastName].lastIndex(of: .slash) else { return name }
        return String(Substring(bytes[...slash])) + name
    }

    /// An unused name in the same directory, and so on the same file system, as `path`.
    static func temporarySibling(of path: String) -> String {
        sibling(of: path, named: ".cokit-\(UUID().uuidString)")
    }

    /// Where a write to `path` would land. That item need not exist, so `realpath` would not do.
    static func followingLinks(from path: String) throws -> String {
        var current: String = path
        for _ in 0...maximumLinks {
            guard status(of: current, followingLinks: false)?.isSymbolicLink == true else { return current }
            let target: String = try FileManager.default.destinationOfSymbolicLink(atPath: current)
            current = target.utf8.first == .slash ? target : sibling(of: current, named: target)
        }
        throw CocoaError(errno: ELOOP, on: .write, path: path)
    }

    /// Whether `path`, which need not exist, lies anywhere below the directory `ancestor`.
    static func isInside(_ path: String, directory ancestor: stat) -> Bool {
        var directory: String = sibling(of: path, named: ".")
        var previous: stat?
        while let current: stat = status(of: directory), previous?.isSameFile(as: current) != true {
            if current.isSameFile(as: ancestor) { return true }
            previous = current
            directory += "/.."
        }
        return false
    }

    /// Gives `path` the mode of `original`, and its owner and group as far as this process may.
    static func copyOwnerAndMode(from original: stat, to path: String) throws {
        // Owner first, because changing it clears the set-user-ID bit.
        if chown(path, original.st_uid, original.st_gid) != 0 { _ = chown(path, uid_t.max, original.st_gid) }
        // Some file systems have one fixed mode and refuse every `chmod`.
        guard status(of: path)?.permissions != original.permissions else { return }
        try check(.write, path) { chmod(path, original.permissions) }
    }
}
