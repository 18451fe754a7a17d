import CoCore
import Foundation

/// Makes HTTP requests with libcurl, and keeps connections open for the next one.
///
/// Any thread, task or coroutine may use a client. A request runs on its caller's pool if that is balanced, and
/// otherwise on the shared pool, so no scheduler of yours is blocked and none can hold it up. A client that is released
/// closes its connections once its requests have ended.
public final class HTTPClient: Sendable {
    /// A client with the default settings.
    public static let shared: HTTPClient = HTTPClient()

    private let settings: HTTPSettings
    private let ownEngine: CurlEngine = CurlEngine()

    /// An exploration's network has no Unix sockets.
    private var engine: CurlEngine { settings.unixSocket == nil ? ownEngine.forCallingCode : ownEngine }

    /// Makes a client with connections of its own.
    ///
    /// - Parameters:
    ///   - userAgent: The `User-Agent` of requests that name none.
    ///   - trustedCertificates: A PEM file of the only authorities to trust. By default, the file that
    ///     `SSL_CERT_FILE` names, or else the system's.
    ///   - proxy: The proxy for every request, such as `http://proxy:3128` or `socks5h://localhost:1080`. By default
    ///     `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy` decide.
    public init(userAgent: String = "CoKit", trustedCertificates: URL? = nil, proxy: URL? = nil) {
        settings = HTTPSettings(userAgent: userAgent, trustedCertificates: trustedCertificates, proxy: proxy)
    }

    /// Makes a client that sends every request to a Unix socket, with no proxy. A URL's host is only the `Host` header.
    ///
    /// - Parameters:
    ///   - unixSocket: A path or, after `@`, an abstract name.
    ///   - userAgent: The `User-Agent` of requests that name none.
    public init(unixSocket: String, userAgent: String = "CoKit") {
        var settings: HTTPSettings = HTTPSettings(userAgent: userAgent, trustedCertificates: nil, proxy: nil)
        settings.unixSocket = unixSocket
        self.settings = settings
    }

    /// Starts `request`, follows its redirects and reads the whole response into memory.
    ///
    /// Any status is a response, 404 and 500 too; the promise rejects with ``HTTPError`` only when there is none.
    /// Cancelling the promise stops the transfer, and it settles once that has stopped.
    public func co_send(_ request: HTTPRequest) -> Promise<HTTPResponse> {
        send(request, jar: nil)
    }

    /// Starts a `GET` with the default limits. Otherwise the same as ``co_send(_:)``.
    public func co_get(_ url: URL, headers: HTTPHeaders = [:]) -> Promise<HTTPResponse> {
        co_send(HTTPRequest(url, headers: headers))
    }

    /// Starts `request` and saves the body as `file`, without holding it in memory.
    ///
    /// The file is replaced in one step when the whole body has arrived. After a failure, or a status outside 200
    /// to 299, it is as it was. Cancelling the promise stops the transfer and discards what had arrived. If the
    /// file is already being put in place, the promise is fulfilled all the same. The request's limits apply, so raise them for a large file.
    ///
    /// - Returns: The response, and a channel that keeps the latest fraction done, from 0 to 1. If the server states
    ///   no length, the only fraction is the final 1. The channel closes when the promise settles or is cancelled.
    public func co_download(
        _ request: HTTPRequest, to file: URL
    ) -> (response: Promise<HTTPResponse>, progress: Chan<Double>) {
        download(request, to: file) { try $0.run() }
    }

    /// A download that can be broken off and taken up again, even by another run of the program.
    ///
    /// What has arrived is kept beside `file`, as `NAME.part` and `NAME.part.tag`, when the request fails or is
    /// cancelled. The next call for that URL and file asks only for the rest. It starts again from the first byte if the
    /// server cannot send a range or cannot confirm that its file is unchanged. Otherwise the same as
    /// ``co_download(_:to:)``.
    public func co_resumableDownload(
        _ request: HTTPRequest, to file: URL
    ) -> (response: Promise<HTTPResponse>, progress: Chan<Double>) {
        download(request, to: file) { try $0.resume() }
    }

    /// Starts `request`, and is fulfilled when the headers arrive. The body is read as it comes, decompressed.
    ///
    /// A slow reader slows the sender. Releasing the reader, and the promise that holds it, ends the transfer. A body
    /// that is cut short or passes a limit makes the reader throw ``HTTPError``, after the bytes that did come. The
    /// request's limits cover the whole body, so set `timeout` and `maximumSize` to nil for a stream with no end.
    public func co_stream(_ request: HTTPRequest) -> Promise<(response: HTTPResponse, body: CoReader)> {
        if let refusal: Promise<HTTPStream.Head> = .refusalForPendingError() { return refusal }
        let head: Promise<HTTPStream.Head> = Promise()
        // Let go of at delivery: the promise holds the reader, and a simulation must not stand still for the body.
        let waiting: Guarded<(Promise<HTTPStream.Head>, SimulationHold?)?> = Guarded((head, engine.makeHold()))
        let deliver: @Sendable (Result<HTTPStream.Head, any Error>) -> Void = { result in
            guard let (head, hold): (Promise<HTTPStream.Head>, SimulationHold?) = waiting.withLock({ $0.take() }) else {
                return
            }
            defer { withExtendedLifetime(hold) {} }
            switch result {
            case .success(let value): head.fulfill(value)
            case .failure(let error): head.reject(error)
            }
        }
        let worker: Promise<Void> = engine.run(name: "HTTP stream") { [settings, engine] in
            try HTTPStream.serve(HTTPExchange(request, settings: settings, engine: engine), deliver: deliver)
        }
        // For a worker that never starts.
        worker.whenComplete { if case .failure(let error) = worker.result { deliver(.failure(error)) } }
        head.onCancel { worker.cancel() }
        return head
    }

    func send(_ request: HTTPRequest, jar: (any CookieJar)?) -> Promise<HTTPResponse> {
        start(request) { (exchange: HTTPExchange) in
            exchange.jar = jar
            return try exchange.send { (head: HTTPResponse, transfer: CurlTransfer) in
                var response: HTTPResponse = head
                response.body = try transfer.nextPiece() ?? Data()
                while let piece: Data = try transfer.nextPiece() { response.body.append(piece) }
                return response
            }
        }
    }

    private func download(
        _ request: HTTPRequest, to file: URL, _ body: @escaping @Sendable (HTTPDownload) throws -> HTTPResponse
    ) -> (response: Promise<HTTPResponse>, progress: Chan<Double>) {
        let progress: Chan<Double> = Chan(.latest)
        let response: Promise<HTTPResponse> = start(request) {
            let download: HTTPDownload = HTTPDownload($0, to: file, progress: progress)
            defer {
                download.cleanUp()
                progress.close()
            }
            return try body(download)
        }
        response.onCancel { progress.close() }
        response.whenComplete { progress.close() }  // for a download that never starts
        return (response, progress)
    }

    /// Runs `body` in a coroutine of its own, under the request's deadline.
    private func start<Value: Sendable>(
        _ request: HTTPRequest, _ body: @escaping @Sendable (HTTPExchange) throws -> Value
    ) -> Promise<Value> {
        engine.run(name: "HTTP request") { [settings, engine, hold = engine.makeHold()] in
            defer { withExtendedLifetime(hold) {} }
            let exchange: HTTPExchange = HTTPExchange(request, settings: settings, engine: engine)
            return try exchange.run { try body(exchange) }
        }
    }
}
