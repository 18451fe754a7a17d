import CCurl
import CoCore
import Foundation

/// One request and its response on their way through libcurl. It never leaves the network thread.
///
/// libcurl pushes and pulls bytes through callbacks, which cannot wait. A callback that would have to wait pauses the
/// transfer instead, and the coroutine that makes room, or brings more, resumes it.
final class CurlTransfer {
    let reply: HTTPReply
    let handle: CurlHandle

    private let onProgress: ((_ received: Int, _ total: Int, HTTPReply) -> Void)?
    private let maximumSize: Int?
    private var decoder: HTTPBodyDecoder?
    private var outcome: Result<Void, any Error>?
    private var isPaused: Bool = false
    private var unsent: Data = Data()
    private var hasWholeRequest: Bool = false
    /// Wakes the coroutine that reads the response.
    private let arrival: Chan<Void> = Chan(.latest)
    /// Wakes the coroutine that writes the request's body.
    private let departure: Chan<Void> = Chan(.latest)

    init(
        _ request: HTTPRequest, handle: CurlHandle, onProgress: ((Int, Int, HTTPReply) -> Void)?
    ) throws(HTTPFailure) {
        self.handle = handle
        self.onProgress = onProgress
        maximumSize = request.maximumSize
        reply = HTTPReply(to: request)
        if request.upload == nil { (unsent, hasWholeRequest) = (request.body ?? Data(), true) }
        try setCallbacks()
    }

    /// Waits for the status and the headers or, after a redirect, for the end, which frees the connection for the next.
    func waitForHead() throws {
        while outcome == nil, !reply.hasHead || reply.redirectLocation != nil { try arrival.receive() }
        if !reply.hasHead { try outcome?.get() }
    }

    /// Waits for the next piece of the decompressed body, and returns nil after the last. What came before a failure
    /// is returned before the failure is thrown.
    func nextPiece() throws -> Data? {
        var decoder: HTTPBodyDecoder =
            self.decoder.take() ?? HTTPBodyDecoder(for: reply.headers, maximumSize: maximumSize)
        defer { self.decoder = decoder }
        while true {
            if let piece: Data = try decoder.next() {
                // A few bytes can expand for a long time, and the thread is every transfer's.
                if decoder.isCompressed { try co_pause() }
                if !piece.isEmpty { return piece }
            } else if let bytes: Data = reply.takeBytes() {
                try decoder.add(bytes)
                resume()
            } else if let outcome {
                try outcome.get()
                try decoder.finish(endedByClosing: reply.endsByClosing)
                return nil
            } else {
                try arrival.receive()
            }
        }
    }

    /// Adds to the request's body, and waits until libcurl has taken it all.
    func send(_ chunk: Data) throws {
        unsent = chunk
        resume()
        while !unsent.isEmpty { try departure.receive() }
    }

    func endRequest() {
        hasWholeRequest = true
        resume()
    }

    func finish(_ code: CURLcode) {
        if let failure: HTTPFailure = reply.failure {
            fail(failure)
        } else if code != CURLE_OK, reply.redirectLocation == nil {
            fail(handle.failure(code))
        } else {
            settle(reply.incompleteness.map { .failure($0) } ?? .success(()))
        }
    }

    func fail(_ error: any Error) {
        settle(.failure(error))
    }

    private func settle(_ result: Result<Void, any Error>) {
        if outcome == nil { outcome = result }
        arrival.trySend(())
    }

    /// Resumes both directions. One that still cannot go on pauses again, perhaps before this returns.
    private func resume() {
        guard isPaused, outcome == nil else { return }
        isPaused = false
        let code: CURLcode = curl_easy_pause(handle.raw, CURLPAUSE_CONT)
        if code != CURLE_OK { finish(code) }
    }

    private func setCallbacks() throws(HTTPFailure) {
        try handle.set(CURLOPT_NOPROGRESS, onProgress == nil ? 1 : 0)
        // Unretained: this object owns the handle that holds the pointer. Any count but the full one stops libcurl.
        cokit_curl_set_callbacks(
            handle.raw, Unmanaged.passUnretained(self).toOpaque(),
            { line, _, count, context in
                CurlTransfer.from(context).receive(headerLine: UnsafeRawBufferPointer(start: line, count: count))
            },
            { bytes, _, count, context in
                CurlTransfer.from(context).receive(body: UnsafeRawBufferPointer(start: bytes, count: count))
            },
            { room, size, count, context in
                CurlTransfer.from(context).supply(UnsafeMutableRawBufferPointer(start: room, count: size * count))
            },
            { context, total, received, _, _ in
                let transfer: CurlTransfer = CurlTransfer.from(context)
                transfer.onProgress?(received, total, transfer.reply)
                return 0
            })
    }

    private static func from(_ context: UnsafeMutableRawPointer?) -> CurlTransfer {
        Unmanaged<CurlTransfer>.fromOpaque(context!).takeUnretainedValue()
    }

    private func receive(headerLine line: UnsafeRawBufferPointer) -> Int {
        guard reply.receive(headerLine: line) else { return -1 }
        if reply.hasHead { arrival.trySend(()) }
        return line.count
    }

    private func receive(body bytes: UnsafeRawBufferPointer) -> Int {
        guard !reply.isBufferFull else {
            isPaused = true
            return Int(CURL_WRITEFUNC_PAUSE)
        }
        arrival.trySend(())
        return reply.receive(body: bytes) ? bytes.count : -1
    }

    private func supply(_ room: UnsafeMutableRawBufferPointer) -> Int {
        guard !unsent.isEmpty else {
            if hasWholeRequest { return 0 }
            isPaused = true
            return Int(CURL_READFUNC_PAUSE)
        }
        let count: Int = unsent.moveFirstBytes(to: room)
        if unsent.isEmpty { departure.trySend(()) }
        return count
    }
}
