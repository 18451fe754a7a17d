import CoCore
import Foundation

/// Where a response's body goes instead of memory, and who hears how far it has got.
struct HTTPDownload: Sendable {
    /// Each batch costs a trip to another thread, and each download holds one in memory (a guess between the two).
    static let batchSize: Int = 1 << 20

    let file: URL
    let progress: Chan<Double>

    func run(_ exchange: HTTPExchange) throws -> HTTPResponse {
        exchange.onProgress = { (received: Int, total: Int, reply: HTTPReply) in
            // 1 is kept for when the file is in place.
            if received < total, HTTPResponse.successes.contains(reply.status) {
                progress.trySend(Double(received) / Double(total))
            }
        }
        return try exchange.send { (response: HTTPResponse, transfer: CurlTransfer) in
            guard response.isSuccess else {
                throw HTTPFailure(.unsuccessfulStatus, "the server answered with status \(response.status)")
            }
            try save(transfer)
            return response
        }
    }

    private func save(_ transfer: CurlTransfer) throws {
        var replacement: FileReplacement?
        // Releasing it closes and perhaps deletes a large file, which the network thread should not wait for.
        defer { _ = co_blocking { [last = replacement.take()] in withExtendedLifetime(last) {} } }
        var batch: Data = Data()
        while let piece: Data = try transfer.nextPiece() {
            batch.append(piece)
            guard batch.count >= Self.batchSize else { continue }
            replacement = try write(exchange(&batch, with: Data()), to: replacement, isLast: false)
        }
        replacement = try write(batch, to: replacement, isLast: true)
        progress.trySend(1)
    }

    private func write(_ batch: Data, to started: FileReplacement?, isLast: Bool) throws -> FileReplacement {
        try co_blocking { [file] () throws -> FileReplacement in
            do {
                let replacement: FileReplacement = try started ?? FileReplacement(of: file)
                try replacement.append(batch)
                if isLast { try replacement.commit() }
                return replacement
            } catch {
                throw HTTPFailure(.cannotSave, "cannot save as \(file.path): \(error.localizedDescription)")
            }
        }.await()
    }
}
