import CCurl
import CoCore
import Foundation

/// Supplies and collects cookies at each step of a chain of redirects.
protocol CookieJar: Sendable {
    func header(for url: URL) -> String?
    func store(from headers: HTTPHeaders, for url: URL)
}

/// One request from start to end, on its own coroutine: the deadline, the redirects and the wording of errors.
///
/// libcurl could follow redirects itself, but it does not list them, and it takes custom headers along to any host.
final class HTTPExchange {
    /// Is given the final response, still without its body, and the transfer to read the body from.
    typealias Consumer<Value> = (HTTPResponse, CurlTransfer) throws -> Value

    /// What to send next. Each redirect changes it.
    var request: HTTPRequest
    var jar: (any CookieJar)?

    private let settings: HTTPSettings
    private let engine: CurlEngine
    private var cookies: CurlCookies?
    private var redirects: [HTTPRedirect] = []

    init(_ request: HTTPRequest, settings: HTTPSettings, engine: CurlEngine) {
        self.request = request
        self.settings = settings
        self.engine = engine
    }

    /// Runs `body`, which calls `send`, under the request's deadline, and makes an ``HTTPError`` of its failure.
    func run<Value>(_ body: () throws -> Value) throws -> Value {
        do {
            guard let timeout: Duration = request.timeout else { return try body() }
            do {
                return try co_timeout(timeout) { try body() }
            } catch CoError.timedOut {
                throw HTTPFailure(.timedOut, "timed out after \(timeout)")
            }
        } catch let failure as HTTPFailure {
            let detour: String = redirects.isEmpty ? "" : " (redirected to \(request.url.withoutPassword))"
            throw HTTPError(
                kind: failure.kind, url: redirects.first?.source ?? request.url, reason: failure.reason + detour)
        }
    }

    /// Sends the request and follows its redirects. The transfer stops when `consume` returns.
    func send<Value>(_ consume: Consumer<Value>) throws -> Value {
        if request.keepsCookies, cookies == nil { cookies = try CurlCookies() }
        var needsNewConnection: Bool = false
        while true {
            do {
                let result: Value? = try withTransfer(onNewConnection: needsNewConnection) { try answer($0, consume) }
                if let result { return result }
                needsNewConnection = false
            } catch let failure as HTTPFailure
                where failure.code == CURLE_SEND_FAIL_REWIND && request.isIdempotent && !needsNewConnection
            {
                // A reused connection was dead. libcurl would try a new one itself, if it could read the body again.
                needsNewConnection = true
            }
        }
    }

    /// Returns nil after a redirect, with `request` changed to follow it.
    private func answer<Value>(_ transfer: CurlTransfer, _ consume: Consumer<Value>) throws -> Value? {
        try transfer.waitForHead()
        let reply: HTTPReply = transfer.reply
        jar?.store(from: reply.headers, for: request.url)
        guard let location: [UInt8] = reply.redirectLocation else {
            let response: HTTPResponse = HTTPResponse(
                url: request.url, status: reply.status, version: reply.version, headers: reply.headers, body: Data(),
                redirects: redirects)
            return .some(try consume(response, transfer))
        }
        guard redirects.count < request.maximumRedirects else {
            throw HTTPFailure(.tooManyRedirects, "too many redirects: the limit is \(request.maximumRedirects)")
        }
        redirects.append(try request.follow(location, status: reply.status))
        return nil
    }

    private func withTransfer<Value>(onNewConnection: Bool, _ body: (CurlTransfer) throws -> Value) throws -> Value {
        let outgoing: HTTPRequest = completedRequest()
        try outgoing.validate()
        let upload: HTTPUpload.Pass? = try outgoing.upload?.open()
        let handle: CurlHandle = try CurlHandle(outgoing, settings: settings, cookies: cookies)
        try engine.simulated?.divert(handle, for: outgoing)
        if onNewConnection { try handle.set(CURLOPT_FRESH_CONNECT, 1) }
        if let upload {
            try handle.expectBody(length: upload.length)
        } else if outgoing.statesLength {
            try handle.expectBody(length: outgoing.body?.count ?? 0)
        }
        return try engine.perform(outgoing, with: handle) { (transfer: CurlTransfer) in
            // A child, so that the response can be read while the request is still being written.
            let feeder: Coroutine? = upload.map { (upload: HTTPUpload.Pass) in
                co_launch(name: "HTTP upload", handedOver { upload.feed(transfer) })
            }
            defer { feeder?.cancel() }
            return try body(transfer)
        }
    }

    /// The request with the headers that the client adds.
    private func completedRequest() -> HTTPRequest {
        var outgoing: HTTPRequest = request
        // A range of a compressed body cannot be decompressed.
        let encodings: String = request.headers.has("Range") ? "identity" : Self.acceptedEncodings
        func offer(_ name: String, _ value: String?) {
            if let value, !request.headers.has(name) { outgoing.headers.add(name, value) }
        }
        offer("User-Agent", settings.userAgent)
        offer("Accept-Encoding", encodings)
        offer("Cookie", jar?.header(for: request.url))
        return outgoing
    }

    private static let acceptedEncodings: String = Decompressor.formats.joined(separator: ", ")
}
