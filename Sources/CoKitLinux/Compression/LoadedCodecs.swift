import CCompression
import Glibc

// Brotli and Zstandard are optional parts of libcurl. Taking their functions from the libraries that it has loaded
// decodes what it would, and building needs neither library's headers.

private func loadedFunction<Function>(_ name: String) -> Function? {
    dlsym(nil, name).map { unsafeBitCast($0, to: Function.self) }
}

/// Decodes Brotli. Bytes after the end are ignored.
final class BrotliCodec: Codec {
    typealias Create = @convention(c) (OpaquePointer?, OpaquePointer?, OpaquePointer?) -> OpaquePointer?
    typealias Destroy = @convention(c) (OpaquePointer) -> Void
    typealias Decode =
        @convention(c) (
            OpaquePointer, UnsafeMutablePointer<Int>, UnsafeMutablePointer<UnsafeRawPointer?>,
            UnsafeMutablePointer<Int>, UnsafeMutablePointer<UnsafeMutableRawPointer?>, UnsafeMutablePointer<Int>?
        ) -> Int32
    typealias Library = (create: Create, destroy: Destroy, decode: Decode)

    static let library: Library? = {
        guard let create: Create = loadedFunction("BrotliDecoderCreateInstance"),
            let destroy: Destroy = loadedFunction("BrotliDecoderDestroyInstance"),
            let decode: Decode = loadedFunction("BrotliDecoderDecompressStream")
        else { return nil }
        return (create, destroy, decode)
    }()

    /// Two values of `BrotliDecoderResult`.
    private static let (error, success): (Int32, Int32) = (0, 1)

    private(set) var isComplete: Bool = false
    private let library: Library
    private let state: OpaquePointer

    init?() {
        guard let library: Library = Self.library, let state: OpaquePointer = library.create(nil, nil, nil) else {
            return nil
        }
        self.library = library
        self.state = state
    }

    deinit {
        library.destroy(state)
    }

    func decode(
        _ input: UnsafeRawBufferPointer, into output: UnsafeMutableRawBufferPointer
    ) throws(DecompressionError) -> (read: Int, written: Int) {
        if isComplete { return (input.count, 0) }
        var (unread, source): (Int, UnsafeRawPointer?) = (input.count, input.baseAddress)
        var (room, target): (Int, UnsafeMutableRawPointer?) = (output.count, output.baseAddress)
        let result: Int32 = library.decode(state, &unread, &source, &room, &target, nil)
        guard result != Self.error else { throw DecompressionError(description: "the compressed data is damaged") }
        isComplete = result == Self.success
        return (input.count - unread, output.count - room)
    }
}

/// Decodes Zstandard, in any number of frames.
final class ZstdCodec: Codec {
    typealias Buffer = UnsafeMutablePointer<cokit_zstd_buffer>
    typealias Create = @convention(c) () -> OpaquePointer?
    typealias Destroy = @convention(c) (OpaquePointer) -> Int
    typealias Decode = @convention(c) (OpaquePointer, Buffer, Buffer) -> Int
    typealias IsError = @convention(c) (Int) -> UInt32
    typealias Describe = @convention(c) (Int) -> UnsafePointer<CChar>
    typealias Library = (create: Create, destroy: Destroy, decode: Decode, isError: IsError, describe: Describe)

    static let library: Library? = {
        guard let create: Create = loadedFunction("ZSTD_createDStream"),
            let destroy: Destroy = loadedFunction("ZSTD_freeDStream"),
            let decode: Decode = loadedFunction("ZSTD_decompressStream"),
            let isError: IsError = loadedFunction("ZSTD_isError"),
            let describe: Describe = loadedFunction("ZSTD_getErrorName")
        else { return nil }
        return (create, destroy, decode, isError, describe)
    }()

    private(set) var isComplete: Bool = false
    private let library: Library
    private let state: OpaquePointer

    init?() {
        guard let library: Library = Self.library, let state: OpaquePointer = library.create() else { return nil }
        self.library = library
        self.state = state
    }

    deinit {
        _ = library.destroy(state)
    }

    func decode(
        _ input: UnsafeRawBufferPointer, into output: UnsafeMutableRawBufferPointer
    ) throws(DecompressionError) -> (read: Int, written: Int) {
        var source: cokit_zstd_buffer = cokit_zstd_buffer(bytes: input.baseAddress, size: input.count, position: 0)
        var target: cokit_zstd_buffer = cokit_zstd_buffer(bytes: output.baseAddress, size: output.count, position: 0)
        let result: Int = library.decode(state, &target, &source)
        guard library.isError(result) == 0 else {
            let cause: String = String(cString: library.describe(result))
            throw DecompressionError(description: "the compressed data is damaged: \(cause)")
        }
        isComplete = result == 0
        return (source.position, target.position)
    }
}
