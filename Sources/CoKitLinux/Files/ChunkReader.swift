import Foundation

/// Cuts a file into chunks. Small ones are read many at a time.
final class ChunkReader: BatchSource {
    /// A chunk's memory is claimed before the read, so its size needs a bound.
    private static let sizes: ClosedRange<Int> = 1...(1 << 30)

    private let file: FileReader
    private let size: Int

    init(_ file: @autoclosure () throws -> FileReader, size: Int) throws {
        guard Self.sizes.contains(size) else {
            throw CocoaError(.featureUnsupported, reason: "The chunk size \(size) is not between 1 byte and 1 GiB")
        }
        self.file = try file()
        self.size = size
    }

    func read(into chunks: inout [Data]) throws -> Bool {
        guard let piece: Data = try file.read(upTo: max(FileReader.pieceSize / size, 1) * size) else { return false }
        if piece.count <= size {
            chunks.append(piece)
        } else {
            // Copies, not slices, so that each chunk's indices start at zero.
            chunks += stride(from: 0, to: piece.count, by: size).map {
                piece.subdata(in: $0..<min($0 + size, piece.count))
            }
        }
        return true
    }
}
