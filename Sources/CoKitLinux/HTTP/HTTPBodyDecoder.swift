import Foundation

/// Turns a response's bytes from the wire into its body, and enforces the limit on the body's size.
///
/// libcurl could decompress, but it takes a stream that stops halfway for a whole one, refuses a label that names no
/// compression, and goes on expanding into memory while the transfer is paused.
struct HTTPBodyDecoder {
    /// The codings that change the bytes. Servers also put other words there, such as `UTF-8` and `aws-chunked`.
    private static let realCodings: Set<String> = [
        "aes128gcm", "br", "bzip2", "compress", "dcb", "dcz", "deflate", "exi", "gzip", "lzma", "pack200-gzip",
        "x-bzip2", "x-compress", "x-gzip", "xz", "zstd",
    ]
    /// Each holds a window of its own in memory. libcurl has the same limit.
    private static let maximumCodings: Int = 5

    private let maximumSize: Int
    /// Those that are still to be undone, in that order.
    private var codings: [String]
    /// Made when the first bytes come, since a reply with no body has nothing to undo.
    private var stages: [Decompressor] = []
    private var input: Data?
    private var size: Int = 0

    init(for headers: HTTPHeaders, maximumSize: Int?) {
        self.maximumSize = maximumSize ?? .max
        codings = (headers.tokens(in: "Content-Encoding") + headers.tokens(in: "Transfer-Encoding"))
            .filter(Self.realCodings.contains).reversed()
    }

    var isCompressed: Bool { !codings.isEmpty }

    /// Takes the next bytes, once `next` has returned nil.
    mutating func add(_ bytes: Data) throws {
        guard codings.count <= Self.maximumCodings else {
            throw HTTPFailure(.transferFailed, "the body is compressed more than \(Self.maximumCodings) times over")
        }
        if stages.isEmpty { stages = try Self.asFailure { try codings.map(Decompressor.init) } }
        input = bytes
    }

    /// Does a bounded amount of work and returns its output, which may be empty. Nil when more input is needed.
    mutating func next() throws -> Data? {
        guard let piece: Data = try Self.asFailure({ try output(ofFirst: stages.count) }) else { return nil }
        size += piece.count
        guard size <= maximumSize else {
            throw HTTPFailure(.tooLarge, "the body is larger than the limit of \(maximumSize) bytes")
        }
        return piece
    }

    /// Throws if a compressed stream is unfinished. No bytes at all are an empty body only if the server said so.
    func finish(endedByClosing: Bool) throws(HTTPFailure) {
        let unfinished: String? =
            stages.isEmpty && endedByClosing ? codings.first : stages.first { !$0.isComplete }?.format
        if let unfinished { throw HTTPFailure(.transferFailed, "the \(unfinished) body was cut short") }
    }

    private mutating func output(ofFirst count: Int) throws -> Data? {
        guard count > 0 else { return input.take() }
        if let piece: Data = try stages[count - 1].next() { return piece }
        guard let more: Data = try output(ofFirst: count - 1) else { return nil }
        stages[count - 1].add(more)
        return try stages[count - 1].next() ?? Data()
    }

    private static func asFailure<Value>(_ body: () throws -> Value) throws -> Value {
        do {
            return try body()
        } catch let error as DecompressionError {
            throw HTTPFailure(.transferFailed, error.description)
        }
    }
}
