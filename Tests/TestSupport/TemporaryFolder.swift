import Foundation

/// A new, empty folder that is removed, with all that it holds, when this object is released.
///
/// Swift may release an object after its last use, so keep it with `defer { folder.remove() }`.
package final class TemporaryFolder: Sendable {
    package let url: URL

    package init() throws {
        url = FileManager.default.temporaryDirectory.appendingPathComponent("cokit-test-\(UUID().uuidString)")
        try FileManager.default.createDirectory(at: url, withIntermediateDirectories: false)
    }

    deinit {
        remove()
    }

    package var path: String { url.path }

    /// Where `name` would be inside the folder. Creates nothing.
    package func file(_ name: String) -> URL {
        url.appendingPathComponent(name)
    }

    @discardableResult
    package func write(_ data: Data, to name: String) throws -> URL {
        try data.write(to: file(name))
        return file(name)
    }

    @discardableResult
    package func write(_ text: String, to name: String) throws -> URL {
        try write(Data(text.utf8), to: name)
    }

    /// Copies of the descriptors that are open on `name`, such as a process holds while it is being started.
    package func copyDescriptors(on name: String) throws -> [FileHandle] {
        try descriptors(on: name).map {
            FileHandle(fileDescriptor: fcntl($0, F_DUPFD_CLOEXEC, 0), closeOnDealloc: true)
        }
    }

    /// This process's descriptors that are open on `name`.
    package func descriptors(on name: String) throws -> [Int32] {
        let target: String = file(name).resolvingSymlinksInPath().path
        return try FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").compactMap(Int32.init).filter {
            (try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/fd/\($0)")) == target
        }
    }

    package func remove() {
        try? FileManager.default.removeItem(at: url)
    }
}
