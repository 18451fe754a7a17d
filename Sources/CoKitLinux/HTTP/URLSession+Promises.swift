import CoCore
import Foundation
import FoundationNetworking

extension URLSession {
    /// Starts `request`, for code being ported from `data(for:)`. New code should use ``HTTPClient``.
    ///
    /// On Linux, URLSession has faults. A chunked reply with a trailer kills the process. So can a cancellation that
    /// races with the start of a task, unless `urlCache` is nil. A 401 hangs a session that has no delegate. The
    /// resource timeout is ignored, `Authorization` follows a redirect to another host, and `file:` URLs fail.
    ///
    /// So an `http` or `https` request goes through ``HTTPClient/shared``, with this session's additional headers,
    /// cookies and timeouts. Its cache and stored credentials are not used, and errors are still `URLError`.
    /// Only where the session can do something that the client cannot does the request become a real data task,
    /// faults included: with a delegate, a custom class in `protocolClasses`, a body stream or another scheme.
    /// If its method is not idempotent, that task belongs to a copy of this session, so that it is never sent twice.
    ///
    /// Any thread may call this. Cancelling the promise stops the transfer.
    public func co_data(for request: URLRequest) -> Promise<(Data, URLResponse)> {
        guard let url: URL = request.url, url.isHTTP, !needsDataTask(for: request) else {
            return runDataTask(for: request)
        }
        let usesCookies: Bool = request.httpShouldHandleCookies && configuration.httpShouldSetCookies
        return HTTPClient.shared
            .send(translate(request, url: url), jar: usesCookies ? configuration.httpCookieStorage : nil)
            .recover { throw ($0 as? HTTPError).map(URLError.init) ?? $0 }
            .then { (response: HTTPResponse) throws -> (Data, URLResponse) in
                let head: HTTPURLResponse? = HTTPURLResponse(
                    url: response.url, statusCode: response.status, httpVersion: response.version,
                    headerFields: Dictionary(response.headers.map { ($0.name.lowercased(), $0.value) }) {
                        "\($0), \($1)"
                    })
                guard let head: HTTPURLResponse = head else { throw URLError(.badServerResponse) }
                return (response.body, head)
            }
    }

    /// Starts a `GET` of `url`. Otherwise the same as ``co_data(for:)``.
    public func co_data(from url: URL) -> Promise<(Data, URLResponse)> {
        co_data(for: URLRequest(url: url))
    }

    private func needsDataTask(for request: URLRequest) -> Bool {
        let customClasses: [URLProtocol.Type] = (configuration.protocolClasses ?? [])
            .filter { !String(reflecting: $0).hasPrefix("FoundationNetworking.") }
            .compactMap { $0 as? URLProtocol.Type }
        return delegate != nil || request.httpBodyStream != nil || customClasses.contains { $0.canInit(with: request) }
    }

    private func translate(_ request: URLRequest, url: URL) -> HTTPRequest {
        var headers: HTTPHeaders = [:]
        for (name, value): (AnyHashable, Any) in configuration.httpAdditionalHeaders ?? [:] {
            headers["\(name.base)"] = "\(value)"
        }
        for (name, value): (String, String) in request.allHTTPHeaderFields ?? [:] { headers[name] = value }
        if request.httpBody != nil, headers["Content-Type"] == nil {
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        }
        // A request cannot say whether its timeout was set, so its default value stands for the session's.
        let isOwnTimeout: Bool = request.timeoutInterval != URLRequest(url: url).timeoutInterval
        let silence: TimeInterval = isOwnTimeout ? request.timeoutInterval : configuration.timeoutIntervalForRequest
        var translated: HTTPRequest = HTTPRequest(
            url, method: request.httpMethod ?? "GET", headers: headers, body: request.httpBody,
            timeout: Self.limit(configuration.timeoutIntervalForResource).map { .seconds($0) }, maximumSize: nil,
            maximumRedirects: 20)
        translated.silenceLimit = Self.limit(silence).map { Int($0.rounded(.up)) }
        return translated
    }

    /// Nil for the values that programs use to mean "no limit". libcurl takes no more than about 24 days.
    private static func limit(_ seconds: TimeInterval) -> TimeInterval? {
        seconds > 0 && seconds < 2_000_000 ? seconds : nil
    }

    private func runDataTask(for request: URLRequest) -> Promise<(Data, URLResponse)> {
        if let refusal: Promise<(Data, URLResponse)> = .refusalForPendingError() { return refusal }
        let promise: Promise<(Data, URLResponse)> = Promise()
        // Foundation's libcurl sends any request again when a reused connection closes. A new session has none to reuse.
        let mayBeRepeated: Bool = HTTPRequest.idempotentMethods.contains(request.httpMethod ?? "GET")
        let session: URLSession =
            mayBeRepeated
            ? self : URLSession(configuration: configuration, delegate: delegate, delegateQueue: delegateQueue)
        let task: URLSessionDataTask = session.dataTask(with: request) {
            (data: Data?, response: URLResponse?, error: Error?) in
            guard error == nil, let response: URLResponse = response else {
                return promise.reject(error ?? URLError(.badServerResponse))
            }
            promise.fulfill((data ?? Data(), response))
        }
        promise.onCancel { task.cancel() }
        task.resume()
        return promise
    }
}

extension HTTPCookieStorage: CookieJar {
    func header(for url: URL) -> String? {
        // The storage matches by host alone.
        let path: String = url.path(percentEncoded: true) + "/"
        let matching: [HTTPCookie] = (cookies(for: url) ?? []).filter {
            (url.isHTTPS || !$0.isSecure) && path.hasPrefix($0.path.hasSuffix("/") ? $0.path : $0.path + "/")
        }
        return HTTPCookie.requestHeaderFields(with: matching)["Cookie"]
    }

    func store(from headers: HTTPHeaders, for url: URL) {
        for line: String in headers.values(for: "Set-Cookie") {
            let cookies: [HTTPCookie] = HTTPCookie.cookies(withResponseHeaderFields: ["Set-Cookie": line], for: url)
            setCookies(cookies, for: url, mainDocumentURL: nil)
        }
    }
}

extension URLError {
    fileprivate init(_ error: HTTPError) {
        let codes: [HTTPError.Kind: Code] = [
            .invalidRequest: .badURL, .hostNotFound: .cannotFindHost, .cannotConnect: .cannotConnectToHost,
            .tls: .secureConnectionFailed, .timedOut: .timedOut, .tooLarge: .dataLengthExceedsMaximum,
            .tooManyRedirects: .httpTooManyRedirects, .badRedirect: .redirectToNonExistentLocation,
        ]
        self.init(
            codes[error.kind] ?? .networkConnectionLost,
            userInfo: [NSLocalizedDescriptionKey: error.description, NSURLErrorFailingURLErrorKey: error.url])
    }
}
