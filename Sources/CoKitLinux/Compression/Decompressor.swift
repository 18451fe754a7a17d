import Foundation

/// Why compressed bytes could not be read.
public struct DecompressionError: Error, CustomStringConvertible {
    /// The cause, in words.
    public let description: String
}

/// One library's decoder.
protocol Codec: AnyObject {
    /// Decodes until `input` is used up, `output` is full or the compressed stream ends.
    func decode(
        _ input: UnsafeRawBufferPointer, into output: UnsafeMutableRawBufferPointer
    ) throws(DecompressionError) -> (read: Int, written: Int)

    /// Whether the input so far ends where a compressed stream does.
    var isComplete: Bool { get }
}

/// Undoes one compression a piece at a time, so that a small input that expands hugely never fills memory.
///
/// It works on the calling thread, and is for one caller at a time.
///
/// ```swift
/// let decompressor = try Decompressor("gzip")
/// decompressor.add(packed)
/// while let piece = try decompressor.next() { use(piece) }
/// guard decompressor.isComplete else { throw Truncated() }
/// ```
public final class Decompressor {
    /// What `Accept-Encoding` may offer.
    static let formats: [String] =
        ["deflate", "gzip"] + (BrotliCodec.library == nil ? [] : ["br"]) + (ZstdCodec.library == nil ? [] : ["zstd"])

    private static let pieceSize: Int = 64 << 10

    let format: String
    private let codec: any Codec
    private var input: Data = Data()
    /// The codec filled the last piece, and may hold more output though it has taken all the input.
    private var mayHoldOutput: Bool = false

    /// `format` is `gzip`, `deflate`, `br` or `zstd`, as in `Content-Encoding`. The last two need their libraries
    /// on the machine.
    public init(_ format: String) throws(DecompressionError) {
        let codec: (any Codec)? =
            switch format {
            case "gzip", "x-gzip", "deflate": ZlibCodec(allowsBareStream: format == "deflate")
            case "br": BrotliCodec()
            case "zstd": ZstdCodec()
            default: nil
            }
        guard let codec else { throw DecompressionError(description: "cannot decompress \(format)") }
        self.format = format
        self.codec = codec
    }

    /// False if the input was cut short. Ask once `next` has returned nil.
    public var isComplete: Bool { codec.isComplete }

    /// Adds compressed bytes.
    public func add(_ bytes: Data) {
        input = input.isEmpty ? bytes : input + bytes
    }

    /// The next piece of output, which may be empty, or nil when more input is needed. Damaged input throws
    /// ``DecompressionError``.
    public func next() throws -> Data? {
        guard !input.isEmpty || mayHoldOutput else { return nil }
        return try withUnsafeTemporaryAllocation(byteCount: Self.pieceSize, alignment: 1) { output in
            let step: (read: Int, written: Int) = try input.withUnsafeBytes { try codec.decode($0, into: output) }
            input = input.dropFirst(step.read)
            mayHoldOutput = step.written == output.count && !codec.isComplete
            return Data(UnsafeRawBufferPointer(rebasing: output[..<step.written]))
        }
    }
}
