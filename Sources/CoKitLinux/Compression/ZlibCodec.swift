import CCompression

/// Decodes gzip and deflate. Members that follow each other are one text, and other bytes after the end are ignored.
final class ZlibCodec: Codec {
    private static let gzipFirstByte: UInt8 = 0x1F

    private(set) var isComplete: Bool = false

    /// On the heap, because zlib keeps its address.
    private let stream: UnsafeMutablePointer<z_stream> = .allocate(capacity: 1)
    private let allowsBareStream: Bool
    private var ignoresTheRest: Bool = false

    /// Some servers send `deflate` without the zlib header that the name stands for.
    init(allowsBareStream: Bool) {
        self.allowsBareStream = allowsBareStream
        stream.initialize(to: z_stream())
    }

    deinit {
        inflateEnd(stream)
        stream.deallocate()
    }

    func decode(
        _ input: UnsafeRawBufferPointer, into output: UnsafeMutableRawBufferPointer
    ) throws(DecompressionError) -> (read: Int, written: Int) {
        if stream.pointee.state == nil { try start(with: input[0]) }
        if isComplete {
            ignoresTheRest = ignoresTheRest || input.first != Self.gzipFirstByte
            if ignoresTheRest { return (input.count, 0) }
            inflateReset(stream)
        }
        let offered: Int = min(input.count, Int(uInt.max))
        stream.pointee.next_in = UnsafeMutablePointer(mutating: input.baseAddress?.assumingMemoryBound(to: Bytef.self))
        stream.pointee.avail_in = uInt(offered)
        stream.pointee.next_out = output.baseAddress?.assumingMemoryBound(to: Bytef.self)
        stream.pointee.avail_out = uInt(output.count)
        // Z_FINISH is only a hint. It spares a stream that ends in this call the copy of its last 32 KB.
        let status: Int32 = inflate(stream, Z_FINISH)
        guard [Z_OK, Z_STREAM_END, Z_BUF_ERROR].contains(status) else { throw failure(status) }
        isComplete = status == Z_STREAM_END
        return (offered - Int(stream.pointee.avail_in), output.count - Int(stream.pointee.avail_out))
    }

    private func start(with first: UInt8) throws(DecompressionError) {
        let hasHeader: Bool = !allowsBareStream || first == Self.gzipFirstByte || first & 0x0F == Z_DEFLATED
        // To zlib, adding 32 means "either header", and a negative size "none".
        let status: Int32 = cokit_inflate_start(stream, hasHeader ? MAX_WBITS + 32 : -MAX_WBITS)
        guard status == Z_OK else { throw failure(status) }
    }

    private func failure(_ status: Int32) -> DecompressionError {
        let text: UnsafePointer<CChar> = UnsafePointer(stream.pointee.msg) ?? zError(status)
        return DecompressionError(description: "the compressed data is damaged: \(String(cString: text))")
    }
}
