import CCurl
import CoCore
import Foundation

/// One request and its response on their way through libcurl. One coroutine reads the response, and another may write
/// the request's body.
///
/// libcurl pushes and pulls bytes through callbacks, which cannot wait. A callback that would have to wait pauses the
/// transfer instead, and the coroutine that makes room, or brings more, resumes it.
final class CurlTransfer {
    /// Its head never changes once `waitForHead` has returned.
    let reply: HTTPReply
    let handle: CurlHandle
    private let multi: CurlMulti
    private let reader: CurlMulti.Waiter = CurlMulti.Waiter()
    private let writer: CurlMulti.Waiter?
    private let method: String
    private let mayBeRepeated: Bool
    private let maximumSize: Int?

    // The reader's own.
    /// How many bytes of the body it has taken, before decompression.
    private(set) var receivedCount: Int = 0
    private var received: Data?
    private var seenOutcome: Result<Void, any Error>?
    private var decoder: HTTPBodyDecoder?

    // Guarded by the multi handle's lock. libcurl has let go of a transfer that has an outcome.
    private var outcome: Result<Void, any Error>?
    private var isPaused: Bool = false
    private var unsent: Data
    private var hasWholeRequest: Bool
    private var attempts: Int = 0

    init(_ request: HTTPRequest, handle: CurlHandle, on multi: CurlMulti) {
        self.handle = handle
        self.multi = multi
        (method, mayBeRepeated, maximumSize) = (request.method, request.isIdempotent, request.maximumSize)
        reply = HTTPReply(to: request)
        writer = request.upload == nil ? nil : CurlMulti.Waiter()
        (unsent, hasWholeRequest) = (request.body ?? Data(), request.upload == nil)
        setCallbacks()
    }

    // MARK: The reader

    /// Waits for the status and the headers or, after a redirect, for the end, which frees the connection for the next.
    func waitForHead() throws {
        try collect(when: { reply.hasHead && reply.redirectLocation == nil })
        if let seenOutcome, !reply.hasHead { try seenOutcome.get() }
    }

    /// Waits for the next piece of the decompressed body, and returns nil after the last. What came before a failure
    /// is returned before the failure is thrown.
    func nextPiece() throws -> Data? {
        var decoder: HTTPBodyDecoder =
            self.decoder.take() ?? HTTPBodyDecoder(for: reply.headers, maximumSize: maximumSize)
        defer { self.decoder = decoder }
        while true {
            if let piece: Data = try decoder.next() {
                // A few bytes can expand for a long time.
                if decoder.isCompressed { try co_checkCancellation() }
                if !piece.isEmpty { return piece }
            } else if let bytes: Data = received.take() {
                receivedCount += bytes.count
                try decoder.add(bytes)
            } else if let seenOutcome {
                try seenOutcome.get()
                try decoder.finish(endedByClosing: reply.endsByClosing)
                return nil
            } else {
                try co_checkCancellation()  // A fast server never makes the reader wait.
                try collect(when: { reply.hasBytes })
            }
        }
    }

    /// Ends the transfer, and returns whether it had come to its end by itself.
    func stop() -> Bool {
        if seenOutcome == nil {
            multi.change {
                settle(.failure(CancellationError()))
                seenOutcome = outcome
            }
        }
        // Not left to the writer, which may hold this object a moment longer: the next transfer has the same cookies.
        handle.close()
        return (try? seenOutcome?.get()) != nil
    }

    /// Waits until `isReady` or the end, and takes all that has come.
    private func collect(when isReady: () -> Bool) throws {
        try multi.wait(as: reader) {
            guard outcome != nil || isReady() else { return false }
            (received, seenOutcome) = (reply.takeBytes(), outcome)
            if received != nil { resume() }
            return true
        }
    }

    // MARK: The writer

    /// Adds to the request's body, and waits until libcurl has taken it all.
    func send(_ chunk: Data) throws {
        multi.change {
            unsent = chunk
            resume()
        }
        try multi.wait(as: writer!) { unsent.isEmpty }
    }

    /// Says that the body is whole, or why it never will be.
    func endRequest(failure: (any Error)? = nil) {
        multi.change {
            if let failure { return settle(.failure(failure)) }
            hasWholeRequest = true
            resume()
        }
    }

    // MARK: With the lock

    func finish(_ code: CURLcode) {
        settle(failure(after: code).map { .failure($0) } ?? .success(()))
    }

    func settle(_ result: Result<Void, any Error>) {
        guard outcome == nil else { return }
        outcome = result
        multi.remove(self)
        multi.rouse(reader)
    }

    private func failure(after code: CURLcode) -> HTTPFailure? {
        if let failure: HTTPFailure = reply.failure { return failure }
        if code == CURLE_OK || reply.redirectLocation != nil { return reply.incompleteness }
        // After status 417, libcurl would have asked again. The reader already has that answer.
        if code == CURLE_ABORTED_BY_CALLBACK && reply.hasHead { return nil }
        // Whatever then went wrong with a second connection, the caller must not think that nothing was sent.
        guard attempts == 0 || mayBeRepeated || reply.hasHead || code == CURLE_OPERATION_TIMEDOUT else {
            let cause: String = attempts > 1 ? "the connection closed" : handle.failure(code).reason
            return HTTPFailure(
                .transferFailed,
                "the \(method) got no answer and may have taken effect, so it is not sent again: \(cause)")
        }
        return handle.failure(code)
    }

    /// Resumes both directions. One that still cannot go on pauses again, perhaps before this returns.
    private func resume() {
        guard isPaused, outcome == nil else { return }
        isPaused = false
        let code: CURLcode = curl_easy_pause(handle.raw, CURLPAUSE_CONT)
        if code != CURLE_OK { finish(code) }
    }

    private func setCallbacks() {
        // Unretained: this object closes the handle that holds the pointer. Any count but the full one stops libcurl.
        let context: UnsafeMutableRawPointer = Unmanaged.passUnretained(self).toOpaque()
        cokit_curl_set_callbacks(
            handle.raw, context,
            { line, _, count, context in
                CurlTransfer.from(context).receive(headerLine: UnsafeRawBufferPointer(start: line, count: count))
            },
            { bytes, _, count, context in
                CurlTransfer.from(context).receive(body: UnsafeRawBufferPointer(start: bytes, count: count))
            },
            { room, size, count, context in
                CurlTransfer.from(context).supply(UnsafeMutableRawBufferPointer(start: room, count: size * count))
            })
        let canForbidRepeat: Bool = cokit_curl_ask_before_sending(handle.raw, context) { context, _, _, _, _ in
            CurlTransfer.from(context).allowsAttempt() ? 0 : 1
        }
        // libcurl repeats only what it sent on a reused connection.
        if !canForbidRepeat && !mayBeRepeated { cokit_curl_set_long(handle.raw, CURLOPT_FRESH_CONNECT, 1) }
    }

    private static func from(_ context: UnsafeMutableRawPointer?) -> CurlTransfer {
        Unmanaged<CurlTransfer>.fromOpaque(context!).takeUnretainedValue()
    }

    /// When a reused connection closes with no answer, libcurl would send any request again on a new one.
    private func allowsAttempt() -> Bool {
        attempts += 1
        return attempts == 1 || mayBeRepeated && !reply.hasHead
    }

    private func receive(headerLine line: UnsafeRawBufferPointer) -> Int {
        guard reply.receive(headerLine: line) else { return -1 }
        if reply.hasHead { multi.rouse(reader) }
        return line.count
    }

    private func receive(body bytes: UnsafeRawBufferPointer) -> Int {
        guard !reply.isBufferFull else {
            isPaused = true
            return Int(CURL_WRITEFUNC_PAUSE)
        }
        multi.rouse(reader)
        return reply.receive(body: bytes) ? bytes.count : -1
    }

    private func supply(_ room: UnsafeMutableRawBufferPointer) -> Int {
        guard !unsent.isEmpty else {
            if hasWholeRequest { return 0 }
            isPaused = true
            return Int(CURL_READFUNC_PAUSE)
        }
        let count: Int = unsent.moveFirstBytes(to: room)
        if unsent.isEmpty { writer.map(multi.rouse) }
        return count
    }
}
