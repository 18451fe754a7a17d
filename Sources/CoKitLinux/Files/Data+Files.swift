import Foundation

extension Data {
    /// Reads a file, pipe or device to its end. A URL that is not a file URL is rejected.
    ///
    /// Call it from anywhere. Cancelling drops a read that has not begun, and otherwise stops only the wait.
    public static func co_contents(of url: URL, options: ReadingOptions = []) -> Promise<Data> {
        url.read(options: options) { (data: Data, _) in data }
    }

    /// Reads a file by its path, as `co_contents(of:options:)` does.
    ///
    /// Call it from anywhere. Cancelling drops a read that has not begun, and otherwise stops only the wait.
    public static func co_contents(ofFile path: String, options: ReadingOptions = []) -> Promise<Data> {
        path.read(options: options) { (data: Data, _) in data }
    }

    /// Writes the bytes to a file, after every change to that path that was asked for earlier.
    ///
    /// An atomic write keeps the file's mode, follows a symbolic link, and leaves the old content if it fails.
    /// `.atomic` together with `.withoutOverwriting` is rejected.
    ///
    /// Call it from anywhere. Cancelling drops a write that has not begun, and waits for one that has.
    @discardableResult
    public func co_write(to url: URL, options: WritingOptions = []) -> Promise<Void> {
        url.change { try FileWriter.write(self, to: $0, options: options) }
    }

    /// Writes the bytes to a path, as `co_write(to:options:)` does.
    ///
    /// Call it from anywhere. Cancelling drops a write that has not begun, and waits for one that has.
    @discardableResult
    public func co_write(toFile path: String, options: WritingOptions = []) -> Promise<Void> {
        path.change { try FileWriter.write(self, to: $0, options: options) }
    }

    /// A file's bytes in chunks of `size`, read as they are asked for. The last chunk, or a pipe's, may be shorter.
    ///
    /// A coroutine waits for each read; any other consumer does the read on its own thread. Cancelling or releasing
    /// the generator stops the reading and closes the file.
    public static func co_chunks(of url: URL, size: Int = 64 << 10) -> Generator<Data> {
        .reading { try ChunkReader(FileReader(url), size: size) }
    }
}
