import CCurl
import CoCore
import Foundation

/// A libcurl easy handle, set up for one request and one response. It never leaves the network thread.
final class CurlTransfer {
    let handle: UnsafeMutableRawPointer
    let reply: HTTPReply

    private let download: HTTPDownload?
    private let errorText: UnsafeMutablePointer<CChar>
    /// libcurl copies every other option, but not this list.
    private var headerList: UnsafeMutablePointer<curl_slist>?
    private var outcome: Result<Void, HTTPFailure>?
    private let news: Chan<Void> = Chan(.latest)

    init(_ request: HTTPRequest, settings: HTTPSettings, download: HTTPDownload?) throws(HTTPFailure) {
        guard CurlEngine.isLibraryReady, let handle: UnsafeMutableRawPointer = curl_easy_init() else {
            throw HTTPFailure(CURLE_FAILED_INIT)
        }
        self.handle = handle
        self.download = download
        reply = HTTPReply(to: request)
        errorText = .allocate(capacity: Int(CURL_ERROR_SIZE))
        errorText.initialize(repeating: 0, count: Int(CURL_ERROR_SIZE))
        try setConnectionOptions(for: request, settings: settings)
        try setMethodAndBody(of: request)
        try setHeaders(of: request)
        try setCallbacks()
    }

    deinit {
        curl_easy_cleanup(handle)
        curl_slist_free_all(headerList)
        errorText.deallocate()
    }

    var isFinished: Bool { outcome != nil }

    /// Waits until the transfer has finished or, in a download, until there is enough to write. Throws its failure.
    func wait() throws {
        if outcome == nil { try news.receive() }
        try outcome?.get()
    }

    /// Receives nothing while `body` runs, so that a slow disk slows the server and does not fill memory.
    func whilePaused(_ body: () throws -> Void) throws {
        guard !isFinished else { return try body() }
        try check(curl_easy_pause(handle, CURLPAUSE_RECV))
        try body()
        if !isFinished { try check(curl_easy_pause(handle, CURLPAUSE_CONT)) }
    }

    func finish(_ code: CURLcode) {
        if let failure: HTTPFailure = reply.failure {
            fail(failure)
        } else if code != CURLE_OK, reply.redirectLocation == nil {
            fail(HTTPFailure(code, detail: String(cString: errorText)))
        } else {
            outcome = reply.incompleteness.map { .failure($0) } ?? .success(())
            news.trySend(())
        }
    }

    func fail(_ failure: HTTPFailure) {
        outcome = .failure(failure)
        news.trySend(())
    }

    private func setConnectionOptions(for request: HTTPRequest, settings: HTTPSettings) throws(HTTPFailure) {
        try check(cokit_curl_set_pointer(handle, CURLOPT_ERRORBUFFER, errorText))
        try check(cokit_curl_allow_only_http(handle))
        cokit_curl_never_wait_for_resolver(handle)
        try set(CURLOPT_URL, request.url.absoluteString)
        try set(CURLOPT_NOSIGNAL, 1)
        try set(CURLOPT_ACCEPT_ENCODING, "")  // All that this libcurl can decode.
        try set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1)
        if let proxy: String = settings.proxy {
            try set(CURLOPT_PROXY, proxy)
            try set(CURLOPT_NOPROXY, "")
        }
        if let file: String = settings.certificateFile {
            try set(CURLOPT_CAINFO, file)
            // With a folder of certificates set as well, libcurl parses the whole file anew for each connection.
            // A TLS library that knows no folders refuses the option, which does no harm.
            cokit_curl_set_pointer(handle, CURLOPT_CAPATH, nil)
        }
        // Requests that start together wait to learn whether they can share one HTTP/2 connection. The TLS
        // handshake tells; without TLS, only the first response would.
        if request.url.isHTTPS && CurlMulti.sharesConnections { try set(CURLOPT_PIPEWAIT, 1) }
        if let seconds: Int = request.silenceLimit {
            try set(CURLOPT_CONNECTTIMEOUT, seconds)
            try set(CURLOPT_LOW_SPEED_LIMIT, 1)
            try set(CURLOPT_LOW_SPEED_TIME, seconds)
        }
    }

    private func setMethodAndBody(of request: HTTPRequest) throws(HTTPFailure) {
        guard request.method != "HEAD" else { return try set(CURLOPT_NOBODY, 1) }
        try set(CURLOPT_CUSTOMREQUEST, request.method)
        // Servers refuse these methods without a length, even when there is nothing to send.
        guard request.body != nil || ["POST", "PUT", "PATCH"].contains(request.method) else { return }
        let body: Data = request.body ?? Data()
        try check(cokit_curl_set_size(handle, CURLOPT_POSTFIELDSIZE_LARGE, body.count))
        // Given a null pointer, libcurl would read the body from standard input.
        guard !body.isEmpty else { return try set(CURLOPT_COPYPOSTFIELDS, "") }
        try check(body.withUnsafeBytes { cokit_curl_set_pointer(handle, CURLOPT_COPYPOSTFIELDS, $0.baseAddress) })
    }

    private func setHeaders(of request: HTTPRequest) throws(HTTPFailure) {
        // To libcurl "Name;" is an empty field, and "Name:" turns off one of its own.
        var lines: [String] = request.headers.filter { $0.name.lowercased() != "content-length" }
            .map { $0.value.allSatisfy(\.isWhitespace) ? "\($0.name);" : "\($0.name): \($0.value)" }
        // It would call any body a web form, and wait a second for leave to send a large one.
        lines += ["Content-Type", "Expect"].filter { request.headers[$0] == nil }.map { $0 + ":" }
        for line: String in lines {
            guard let longer: UnsafeMutablePointer<curl_slist> = curl_slist_append(headerList, line) else {
                throw HTTPFailure(CURLE_OUT_OF_MEMORY)
            }
            headerList = longer
        }
        try check(cokit_curl_set_pointer(handle, CURLOPT_HTTPHEADER, headerList))
    }

    private func setCallbacks() throws(HTTPFailure) {
        try set(CURLOPT_NOPROGRESS, download == nil ? 1 : 0)
        // Unretained: the handle that holds this pointer ends in `deinit`. Any count but the full one stops libcurl.
        cokit_curl_set_callbacks(
            handle, Unmanaged.passUnretained(self).toOpaque(),
            { line, _, count, context in
                let reply: HTTPReply = CurlTransfer.from(context).reply
                return reply.receive(headerLine: UnsafeRawBufferPointer(start: line, count: count)) ? count : -1
            },
            { bytes, _, count, context in
                CurlTransfer.from(context).receive(UnsafeRawBufferPointer(start: bytes, count: count)) ? count : -1
            },
            { context, total, received, _, _ in
                let transfer: CurlTransfer = CurlTransfer.from(context)
                transfer.download?.report(received, of: total, status: transfer.reply.status)
                return 0
            })
    }

    private static func from(_ context: UnsafeMutableRawPointer?) -> CurlTransfer {
        Unmanaged<CurlTransfer>.fromOpaque(context!).takeUnretainedValue()
    }

    private func receive(_ bytes: UnsafeRawBufferPointer) -> Bool {
        guard reply.receive(body: bytes) else { return false }
        if download != nil, reply.bufferedSize >= HTTPDownload.batchSize { news.trySend(()) }
        return true
    }

    private func set(_ option: CURLoption, _ value: Int) throws(HTTPFailure) {
        try check(cokit_curl_set_long(handle, option, value))
    }

    private func set(_ option: CURLoption, _ value: String) throws(HTTPFailure) {
        try check(cokit_curl_set_pointer(handle, option, value))
    }

    private func check(_ code: CURLcode) throws(HTTPFailure) {
        guard code == CURLE_OK else { throw HTTPFailure(code) }
    }
}
