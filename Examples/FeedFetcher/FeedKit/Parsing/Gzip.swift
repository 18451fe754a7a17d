import CoKitLinux
import Foundation

/// Unpacks a gzip file that no `Content-Encoding` announced, such as `feed.xml.gz`.
enum Gzip {
    private static let signature: [UInt8] = [0x1F, 0x8B, 0x08]
    /// A server may pack a packed file again. The bound stops a file that unpacks to itself.
    private static let mostLayers: Int = 3

    /// Returns any other bytes as they are.
    static func unpacked(_ bytes: [UInt8], maximumSize: Int) throws -> [UInt8] {
        var bytes: [UInt8] = bytes
        for _ in 0..<mostLayers where bytes.starts(with: signature) {
            do {
                bytes = try unpack(bytes, maximumSize: maximumSize)
            } catch let error as DecompressionError {
                throw ParseError.malformed(error.description)
            }
        }
        return bytes
    }

    private static func unpack(_ packed: [UInt8], maximumSize: Int) throws -> [UInt8] {
        let decompressor: Decompressor = try Decompressor("gzip")
        decompressor.add(Data(packed))
        var bytes: [UInt8] = []
        while let piece: Data = try decompressor.next() {
            bytes += piece
            guard bytes.count <= maximumSize else { throw ParseError.unpacksPast(maximumSize) }
        }
        guard decompressor.isComplete else { throw ParseError.malformed("the gzip file is truncated") }
        return bytes
    }
}
