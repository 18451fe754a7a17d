import CCoCore
import CLinuxFiles
import Foundation

/// Answers from the kernel's caches, in a few microseconds and without ever waiting, so any thread may ask. Nil means
/// that the answer takes a call that may block.
enum CachedFile {
    private enum Storage {
        case localDisk
        case memory
        /// Such as NFS or FUSE, where even opening a cached file waits for a server.
        case other
    }

    /// Copying this much takes about as long as a trip to another thread.
    private static let maximumSize: Int = 256 << 10
    /// By device. Asking for a file system's type can block, so it is learnt from the first read that was allowed to.
    private static let storages: Guarded<[dev_t: Storage]> = Guarded([:])

    /// A simulation's course must not depend on what is cached.
    private static var isAllowed: Bool { cco_simulated_time() < 0 }

    /// Whether `path` leads to an item, or with `O_DIRECTORY` to a directory.
    static func exists(_ path: String, flags: Int32 = 0) -> Bool? {
        guard isAllowed else { return nil }
        let descriptor: Int32 = cokit_open_cached(path, Int32(COKIT_O_PATH) | flags)
        guard descriptor >= 0 else { return errno == ENOENT || errno == ENOTDIR ? false : nil }
        close(descriptor)
        return true
    }

    static func contents(of path: String) -> Data? {
        // Looked at before it is opened, since opening a pipe would tell its writer that a reader has come.
        guard isAllowed, let status: stat = status(of: path), status.isRegularFile, status.st_size <= maximumSize,
            let storage: Storage = storages.withLock({ $0[status.st_dev] }), storage != .other
        else { return nil }
        // Without `O_NONBLOCK` it would wait for whoever holds a lease on the file.
        let descriptor: Int32 = cokit_open_cached(path, O_RDONLY | O_NONBLOCK | O_NOCTTY)
        guard descriptor >= 0 else { return nil }
        defer { close(descriptor) }
        // Room for one more byte shows a file that has grown. tmpfs has no disk, and refuses to be asked not to wait.
        let contents: Data? = Data(upTo: status.st_size + 1) { (room: UnsafeMutableRawBufferPointer) in
            storage == .memory
                ? pread(descriptor, room.baseAddress, room.count, 0)
                : cokit_read_cached(descriptor, room.baseAddress, room.count)
        }
        return contents?.count == status.st_size ? contents : nil
    }

    /// Notes what kind of file system an open file is on. May block.
    static func learn(from descriptor: Int32, status: stat) {
        guard storages.withLock({ $0[status.st_dev] }) == nil else { return }
        let storage: Storage =
            switch cokit_file_system_type(descriptor) {
            case UInt32(EXT4_SUPER_MAGIC), UInt32(XFS_SUPER_MAGIC), UInt32(BTRFS_SUPER_MAGIC), UInt32(F2FS_SUPER_MAGIC):
                .localDisk
            case UInt32(TMPFS_MAGIC): .memory
            default: .other
            }
        storages.withLock { $0[status.st_dev] = storage }
    }

    private static func status(of path: String) -> stat? {
        let descriptor: Int32 = cokit_open_cached(path, Int32(COKIT_O_PATH))
        guard descriptor >= 0 else { return nil }
        defer { close(descriptor) }
        var status: stat = stat()
        return cokit_cached_status(descriptor, &status) == 0 ? status : nil
    }
}
