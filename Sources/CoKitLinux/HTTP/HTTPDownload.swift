import CoCore
import Foundation

/// Where a response's body goes instead of memory, and who hears how far it has got.
struct HTTPDownload: Sendable {
    /// Each batch costs a trip to another thread, and each download holds one in memory (a guess between the two).
    static let batchSize: Int = 1 << 20

    let file: URL
    let progress: Chan<Double>

    /// Both counts are of bytes on the wire, before decompression.
    func report(_ received: Int, of total: Int, status: Int) {
        // 1 is kept for when the file is in place.
        if received < total, HTTPResponse.successes.contains(status) {
            progress.trySend(Double(received) / Double(total))
        }
    }

    /// Waits for `transfer` to finish, writing its body as it arrives. A redirect writes nothing.
    func save(_ transfer: CurlTransfer) throws {
        try transfer.wait()
        guard transfer.reply.redirectLocation == nil else { return }
        guard HTTPResponse.successes.contains(transfer.reply.status) else {
            throw HTTPFailure(.unsuccessfulStatus, "the server answered with status \(transfer.reply.status)")
        }
        var replacement: FileReplacement?
        // Releasing it closes and perhaps deletes a large file, which the network thread should not wait for.
        defer { _ = co_blocking { [last = replacement.take()] in withExtendedLifetime(last) {} } }
        while true {
            let isLast: Bool = transfer.isFinished
            let batch: Data = transfer.reply.takeBody()
            try transfer.whilePaused { replacement = try write(batch, to: replacement, isLast: isLast) }
            if isLast { break }
            try transfer.wait()
        }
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
