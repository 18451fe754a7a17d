import CCurl
import Foundation

/// A libcurl easy handle with the options of one request.
final class CurlHandle {
    let raw: UnsafeMutableRawPointer
    /// The URL up to its path.
    let origin: Substring
    let mayShareConnection: Bool
    let mayUseTLS: Bool

    private var isOpen: Bool = true
    private let errorText: UnsafeMutablePointer<CChar>
    /// libcurl copies every other option, but not this list or the cookies.
    private var headerList: UnsafeMutablePointer<curl_slist>?
    private var cookies: CurlCookies?

    init(_ request: HTTPRequest, settings: HTTPSettings, cookies: CurlCookies?) throws(HTTPFailure) {
        guard CurlEngine.isLibraryReady, let raw: UnsafeMutableRawPointer = curl_easy_init() else {
            throw HTTPFailure(CURLE_FAILED_INIT)
        }
        self.raw = raw
        self.cookies = cookies
        let (target, isHTTPS): (String, Bool) = (request.target, request.url.isHTTPS)
        let authority: Substring.UTF8View = target.utf8.dropFirst("https://".utf8.count)
        origin = target[..<(authority.firstIndex(of: .slash) ?? target.endIndex)]
        mayShareConnection = isHTTPS && CurlMulti.sharesConnections
        mayUseTLS =
            isHTTPS || settings.proxy != nil
            || getenv("http_proxy") ?? getenv("all_proxy") ?? getenv("ALL_PROXY") != nil
        errorText = .allocate(capacity: Int(CURL_ERROR_SIZE))
        errorText.initialize(repeating: 0, count: Int(CURL_ERROR_SIZE))
        try set(CURLOPT_URL, target)
        try setConnectionOptions(for: request, settings: settings)
        try request.method == "HEAD" ? set(CURLOPT_NOBODY, 1) : set(CURLOPT_CUSTOMREQUEST, request.method)
        try setHeaders(addingCookies(to: request.headers), hasBody: request.statesLength || request.upload != nil)
    }

    deinit {
        close()
    }

    func close() {
        guard exchange(&isOpen, with: false) else { return }
        curl_easy_cleanup(raw)
        cookies = nil
        curl_slist_free_all(headerList)
        errorText.deallocate()
    }

    /// Makes libcurl ask its read callback for a body. One of no stated length is sent in chunks.
    func expectBody(length: Int?) throws(HTTPFailure) {
        try set(CURLOPT_POST, 1)
        try check(cokit_curl_set_size(raw, CURLOPT_POSTFIELDSIZE_LARGE, length ?? -1))
    }

    func failure(_ code: CURLcode) -> HTTPFailure {
        HTTPFailure(code, detail: String(cString: errorText))
    }

    func set(_ option: CURLoption, _ value: Int) throws(HTTPFailure) {
        try check(cokit_curl_set_long(raw, option, value))
    }

    private func setConnectionOptions(for request: HTTPRequest, settings: HTTPSettings) throws(HTTPFailure) {
        try check(cokit_curl_set_pointer(raw, CURLOPT_ERRORBUFFER, errorText))
        try check(cokit_curl_allow_only_http(raw))
        cokit_curl_never_wait_for_resolver(raw)
        try set(CURLOPT_NOSIGNAL, 1)
        try set(CURLOPT_HTTP_CONTENT_DECODING, 0)
        try set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1)
        if let proxy: String = settings.proxy {
            try set(CURLOPT_PROXY, proxy)
            try set(CURLOPT_NOPROXY, "")
        }
        if let path: String = settings.unixSocket {
            try set(CURLOPT_PROXY, "")
            try path.hasPrefix("@")
                ? set(CURLOPT_ABSTRACT_UNIX_SOCKET, String(path.dropFirst())) : set(CURLOPT_UNIX_SOCKET_PATH, path)
        }
        if let file: String = settings.certificateFile {
            try set(CURLOPT_CAINFO, file)
            // With a folder of certificates set as well, libcurl would trust those too, and parse the whole file anew
            // for each connection. A TLS library that knows no folders, or no HTTPS proxies, refuses these options,
            // which does no harm.
            cokit_curl_set_pointer(raw, CURLOPT_CAPATH, nil)
            cokit_curl_set_pointer(raw, CURLOPT_PROXY_CAINFO, file)
            cokit_curl_set_pointer(raw, CURLOPT_PROXY_CAPATH, nil)
        }
        // Requests that start together wait to learn whether they can share one HTTP/2 connection. The TLS
        // handshake tells; without TLS, only the first response would.
        if mayShareConnection { try set(CURLOPT_PIPEWAIT, 1) }
        if let seconds: Int = request.silenceLimit {
            try set(CURLOPT_CONNECTTIMEOUT, seconds)
            try set(CURLOPT_LOW_SPEED_LIMIT, 1)
            try set(CURLOPT_LOW_SPEED_TIME, seconds)
        }
    }

    /// Turns on the shared cookies, if any. The request's own then join them in one field, which is all HTTP allows.
    private func addingCookies(to headers: HTTPHeaders) throws(HTTPFailure) -> HTTPHeaders {
        guard let cookies else { return headers }
        try check(cokit_curl_set_pointer(raw, CURLOPT_SHARE, cookies.handle))
        try set(CURLOPT_COOKIEFILE, "")
        let own: [UInt8] = Array(headers.bytes(for: "Cookie").joined(separator: "; ".utf8))
        if !own.isEmpty { try check(cokit_curl_set_pointer(raw, CURLOPT_COOKIE, own + [0])) }
        var rest: HTTPHeaders = headers
        rest["Cookie"] = nil
        return rest
    }

    private func setHeaders(_ headers: HTTPHeaders, hasBody: Bool) throws(HTTPFailure) {
        // To libcurl "Name;" is an empty field, and "Name:" turns off one of its own.
        for field: HTTPHeaders.Field in headers.fields where !HTTPHeaders.sameName(field.name, "Content-Length") {
            if let odd: [UInt8] = field.oddBytes {
                try addHeader(field.name, ": ", odd.span)
            } else if field.value.utf8.allSatisfy(HTTPHeaders.isBlank) {
                try addHeader(field.name, ";")
            } else {
                try addHeader(field.name, ": ", field.value.utf8.span)
            }
        }
        // It would call any body a web form, and wait a second for leave to send a large one.
        if hasBody, !headers.has("Content-Type") { try addHeader("Content-Type", ":") }
        if hasBody, !headers.has("Expect") { try addHeader("Expect", ":") }
        try check(cokit_curl_set_pointer(raw, CURLOPT_HTTPHEADER, headerList))
    }

    private func addHeader(_ name: String, _ separator: String, _ value: Span<UInt8> = Span()) throws(HTTPFailure) {
        var line: [UInt8] = []
        line.reserveCapacity(name.utf8.count + separator.utf8.count + value.count + 1)
        name.utf8.span.withUnsafeBufferPointer { line += $0 }
        separator.utf8.span.withUnsafeBufferPointer { line += $0 }
        value.withUnsafeBufferPointer { line += $0 }
        line.append(0)
        guard let longer: UnsafeMutablePointer<curl_slist> = curl_slist_append(headerList, line) else {
            throw HTTPFailure(CURLE_OUT_OF_MEMORY)
        }
        headerList = longer
    }

    func set(_ option: CURLoption, _ value: String) throws(HTTPFailure) {
        try check(value.withCString { cokit_curl_set_pointer(raw, option, $0) })
    }

    private func check(_ code: CURLcode) throws(HTTPFailure) {
        guard code == CURLE_OK else { throw HTTPFailure(code) }
    }
}
