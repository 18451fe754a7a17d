import CoCore
import Foundation

/// A request's body that is read while it is sent, and so is never in memory whole.
///
/// It is read again from its start whenever the request has to be repeated: after a redirect that keeps the body, or
/// when the method is idempotent and a reused connection proves to be dead.
/// An error in reading it stops the request and rejects its promise.
public struct HTTPUpload: Sendable {
    /// One reading of the body.
    struct Pass {
        let length: Int?
        let chunks: Generator<Data>

        init(length: Int?, chunks: Generator<Data>) throws {
            self.length = length
            self.chunks = chunks
            if length == 0 { try requireEnd() }
        }
    }

    /// Each chunk of a file costs a trip to another thread (a guess between that and memory).
    private static let fileChunkSize: Int = 512 << 10

    /// Called in the request's coroutine.
    let open: @Sendable () throws -> Pass

    /// The contents of a file. A regular file's length is stated, and the request fails if that changes meanwhile.
    public static func file(_ url: URL) -> HTTPUpload {
        HTTPUpload {
            let file: FileReader = try offload(abandoning: true) { try FileReader(url) }.await()
            return try Pass(length: file.length, chunks: .reading { try ChunkReader(file, size: fileChunkSize) })
        }
    }

    /// What a generator yields, each chunk sent as it comes. The generator is asked only as fast as the server reads.
    ///
    /// - Parameters:
    ///   - length: The total, for `Content-Length`. The request fails if the chunks add up to another. With nil, the
    ///     body is sent with no stated length, which some servers refuse.
    ///   - make: Returns a new generator. Both run in a coroutine on `CoPool.shared`, and may wait.
    public static func chunks(length: Int? = nil, _ make: @escaping @Sendable () throws -> Generator<Data>)
        -> HTTPUpload
    {
        HTTPUpload {
            if let length, length < 0 { throw HTTPFailure(.invalidRequest, "a body cannot have \(length) bytes") }
            let chunks: Generator<Data> = co_sequence(Data.self, on: CoPool.shared) { (yield: Yield<Data>) in
                let source: Generator<Data> = try make()
                while let chunk: Data = try source.next() { try yield(chunk) }
            }
            return try Pass(length: length, chunks: chunks)
        }
    }
}

extension HTTPUpload.Pass {
    /// Writes the body to `transfer`, or else fails that.
    func feed(_ transfer: CurlTransfer) {
        do {
            var total: Int = 0
            while let chunk: Data = try chunks.next() {
                total += chunk.count
                if let length, total > length { throw mismatch("more") }
                if total == length { try requireEnd() }
                try transfer.send(chunk)
            }
            if let length, total < length { throw mismatch("fewer") }
            transfer.endRequest()
        } catch {
            transfer.endRequest(failure: error)
        }
    }

    /// The server takes the stated last byte for the end, so this is called before that byte is sent.
    private func requireEnd() throws {
        while let extra: Data = try chunks.next() {
            guard extra.isEmpty else { throw mismatch("more") }
        }
    }

    private func mismatch(_ how: String) -> HTTPFailure {
        HTTPFailure(.invalidRequest, "the body has \(how) than its stated \(length ?? 0) bytes")
    }
}
