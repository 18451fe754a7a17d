import CoKitLinux
import Glibc

/// Reads a file that the user named. It may be a pipe or a device, so its size is known only by reading.
enum LocalFile {
    /// Suspends while another thread reads. The path `-` is standard input.
    static func read(_ path: String, maximumSize: Int) throws -> Document {
        Document(
            bytes: try co_await(co_blocking { try readBlocking(path, maximumSize: maximumSize) }),
            maximumSize: maximumSize)
    }

    private static func readBlocking(_ path: String, maximumSize: Int) throws -> [UInt8] {
        let file: Int32 = path == "-" ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC)
        guard file >= 0 else { throw lastFailure() }
        defer { close(file) }
        var bytes: [UInt8] = []
        var block: [UInt8] = Array(repeating: 0, count: 65_536)
        while true {
            let count: Int = Glibc.read(file, &block, block.count)
            if count == 0 { return bytes }
            if count < 0 && errno == EINTR { continue }
            guard count > 0 else { throw lastFailure() }
            guard bytes.count + count <= maximumSize else {
                throw Failure("too large: the file is over the size limit of \(maximumSize) bytes")
            }
            bytes += block.prefix(count)
        }
    }

    private static func lastFailure() -> Failure { Failure(String(cString: strerror(errno))) }
}
