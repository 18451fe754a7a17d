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

    package func remove() {
        try? FileManager.default.removeItem(at: url)
    }
}
