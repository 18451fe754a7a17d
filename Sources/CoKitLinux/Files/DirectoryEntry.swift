import Foundation

/// An item that a walk has come to. Its type comes with the directory's listing, and costs no further call.
public struct DirectoryEntry: Sendable {
    /// The last component of its path.
    public let name: String
    /// Its path from the root of the walk.
    public var relativePath: String { FileSystem.joined(directory.subpath, name) }
    /// The type of the item itself, so `.typeSymbolicLink` for a link to anything. A named pipe is `.typeUnknown`.
    public var type: FileAttributeType {
        switch Int(kind) {
        case DT_REG: .typeRegular
        case DT_DIR: .typeDirectory
        case DT_LNK: .typeSymbolicLink
        case DT_SOCK: .typeSocket
        case DT_CHR: .typeCharacterSpecial
        case DT_BLK: .typeBlockSpecial
        default: .typeUnknown
        }
    }

    /// One object for all its entries, so that they are cheap to copy.
    final class Directory: Sendable {
        let path: String
        /// From the root of the walk.
        let subpath: String

        init(path: String, subpath: String) {
            (self.path, self.subpath) = (path, subpath)
        }
    }

    let directory: Directory
    /// As in `dirent.d_type`.
    let kind: UInt8

    /// The root of the walk followed by ``relativePath``, which is what to open.
    public var path: String { FileSystem.joined(directory.path, name) }

    /// ``path`` as a file URL.
    public var url: URL { URL(fileURLWithPath: FileSystem.absolute(path), isDirectory: isDirectory) }

    var isDirectory: Bool { kind == DT_DIR }
}
