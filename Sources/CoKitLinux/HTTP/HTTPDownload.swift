import CoCore
import Foundation

/// Saves a response's body in a file, and says how far it has got.
final class HTTPDownload {
    /// Each batch costs a trip to another thread, and each download holds one in memory (a guess between the two).
    private static let batchSize: Int = 1 << 20
    /// Nothing announces that another download has let go of a part, so it is asked for this often.
    private static let lockPause: Duration = .milliseconds(20)

    private let exchange: HTTPExchange
    private let file: URL
    private let progress: Chan<Double>
    private var replacement: FileReplacement?
    private var part: PartialDownload?
    /// How many bytes an earlier attempt saved.
    private var offset: Int = 0

    init(_ exchange: HTTPExchange, to file: URL, progress: Chan<Double>) {
        self.exchange = exchange
        self.file = file
        self.progress = progress
    }

    /// Closes the files, and deletes those that are not to be kept. For a large one that takes a while.
    ///
    /// Releasing them would not do: the thread that made the last write may hold them a moment longer.
    func cleanUp() {
        guard replacement != nil || part != nil else { return }
        try? co_shield {
            try offload {
                self.replacement.take()?.discard()
                self.part.take()?.abandon()
            }.await()
        }
    }

    /// Downloads from the first byte, and keeps nothing after a failure.
    func run() throws -> HTTPResponse {
        try exchange.send { (response: HTTPResponse, transfer: CurlTransfer) in
            try Self.requireSuccess(response)
            let replacement: FileReplacement = try onDisk { [file] in try FileReplacement(of: file) }
            self.replacement = replacement
            try save(transfer, to: replacement)
            return try finish(response) { try replacement.commit() }
        }
    }

    /// Goes on from what an earlier attempt kept, if the server still has the same file, and keeps what arrives.
    func resume() throws -> HTTPResponse {
        guard exchange.request.headers["Range"] == nil else {
            throw HTTPFailure(.invalidRequest, "a resumable download sets its own Range")
        }
        let part: PartialDownload = try claimPart()
        // Offsets count bytes on the wire, so those have to be the file's.
        exchange.request.headers["Accept-Encoding"] = "identity"
        if let (offset, validator): (Int, [UInt8]) = try onDisk({ part.resumePoint }) {
            self.offset = offset
            exchange.request.headers["Range"] = "bytes=\(offset)-"
            exchange.request.headers["If-Range"] = nil
            exchange.request.headers.add("If-Range", bytes: validator)
            let response: HTTPResponse? = try exchange.send { try continuePart(part, validator: validator, $0, $1) }
            if let response { return response }
            for name: String in ["Range", "If-Range"] { exchange.request.headers[name] = nil }
        }
        return try exchange.send { try restartPart(part, $0, $1) }
    }

    private func claimPart() throws -> PartialDownload {
        while true {
            part = try onDisk { [file, url = exchange.request.url] in try PartialDownload(of: file, from: url) }
            if let part { return part }
            try co_delay(Self.lockPause)
        }
    }

    /// Nil if the answer is a range, but not the rest of this part.
    private func continuePart(
        _ part: PartialDownload, validator: [UInt8], _ response: HTTPResponse, _ transfer: CurlTransfer
    ) throws -> HTTPResponse? {
        guard [206, 416].contains(response.status) else { return try restartPart(part, response, transfer) }
        // As in "bytes 100-999/1000".
        let numbers: [Int] = (response.headers["Content-Range"] ?? "").split { !$0.isNumber }.compactMap { Int($0) }
        guard numbers.count == 3, numbers[0] == offset, numbers[1] == numbers[2] - 1, !Self.isCompressed(response),
            Self.validator(of: response) ?? validator == validator
        else { return nil }
        try save(transfer, to: part.replacement)
        guard try onDisk({ part.replacement.length }) == numbers[2] else {
            throw HTTPFailure(.transferFailed, "the body is not as long as its Content-Range says")
        }
        return try finish(response) { try part.commit() }
    }

    private func restartPart(
        _ part: PartialDownload, _ response: HTTPResponse, _ transfer: CurlTransfer
    ) throws -> HTTPResponse {
        try Self.requireSuccess(response)
        offset = 0
        let validator: [UInt8]? = Self.isCompressed(response) ? nil : Self.validator(of: response)
        try onDisk { try part.restart(validator: validator) }
        try save(transfer, to: part.replacement)
        return try finish(response) { try part.commit() }
    }

    private func save(_ transfer: CurlTransfer, to replacement: FileReplacement) throws {
        let headers: HTTPHeaders = transfer.reply.headers
        let length: Int = headers["Transfer-Encoding"] == nil ? headers["Content-Length"].flatMap { Int($0) } ?? 0 : 0
        var batch: Data = Data()
        func flush() throws {
            try onDisk { [bytes = Swift.exchange(&batch, with: Data())] in try replacement.append(bytes) }
        }
        do {
            while let piece: Data = try transfer.nextPiece() {
                report(transfer.receivedCount, of: length)
                batch.append(piece)
                if batch.count >= Self.batchSize { try flush() }
            }
        } catch {
            // The next attempt can use these too. If it was `flush` that threw, the batch is empty and leaves no gap.
            if part != nil { try? co_shield(flush) }
            throw error
        }
        try flush()
    }

    private func finish(_ response: HTTPResponse, commit: @escaping @Sendable () throws -> Void) throws -> HTTPResponse
    {
        try onDisk(commit)
        progress.trySend(1)
        return response
    }

    private func report(_ received: Int, of total: Int) {
        guard received < total else { return }  // 1 is for a file in place.
        progress.trySend((Double(offset) + Double(received)) / (Double(offset) + Double(total)))
    }

    private func onDisk<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) throws -> Value {
        try offload { [file] () throws -> Value in
            do {
                return try work()
            } catch {
                throw HTTPFailure(.cannotSave, "cannot save as \(file.path): \(error.localizedDescription)")
            }
        }.await()
    }

    private static func requireSuccess(_ response: HTTPResponse) throws(HTTPFailure) {
        guard response.isSuccess else {
            throw HTTPFailure(.unsuccessfulStatus, "the server answered with status \(response.status)")
        }
    }

    private static func isCompressed(_ response: HTTPResponse) -> Bool {
        HTTPBodyDecoder(for: response.headers, maximumSize: nil).isCompressed
    }

    /// What `If-Range` may be given: a strong tag or, only if there is no tag at all, the date.
    private static func validator(of response: HTTPResponse) -> [UInt8]? {
        guard let tag: [UInt8] = response.headers.bytes(for: "ETag").first else {
            return response.headers.bytes(for: "Last-Modified").first
        }
        return tag.starts(with: "W/".utf8) ? nil : tag
    }
}
