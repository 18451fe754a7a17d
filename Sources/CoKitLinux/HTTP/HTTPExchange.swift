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
struct HTTPExchange {
    private(set) var request: HTTPRequest
    let settings: HTTPSettings
    let engine: CurlEngine
    let download: HTTPDownload?
    let cookies: (any CookieJar)?
    private(set) var redirects: [HTTPRedirect] = []

    mutating func run() throws -> HTTPResponse {
        do {
            if request.headers["User-Agent"] == nil { request.headers.add("User-Agent", settings.userAgent) }
            guard let timeout: Duration = request.timeout else { return try followRedirects() }
            do {
                return try co_timeout(timeout) { try followRedirects() }
            } catch CoError.timedOut {
                throw HTTPFailure(.timedOut, "timed out after \(timeout)")
            }
        } catch let failure as HTTPFailure {
            let detour: String = redirects.isEmpty ? "" : " (redirected to \(request.url.withoutPassword))"
            throw HTTPError(
                kind: failure.kind, url: redirects.first?.source ?? request.url, reason: failure.reason + detour)
        }
    }

    private mutating func followRedirects() throws -> HTTPResponse {
        while true {
            let reply: HTTPReply = try transfer()
            cookies?.store(from: reply.headers, for: request.url)
            guard let location: String = reply.redirectLocation else {
                return HTTPResponse(
                    url: request.url, status: reply.status, version: reply.version, headers: reply.headers,
                    body: reply.takeBody(), redirects: redirects)
            }
            guard redirects.count < request.maximumRedirects else {
                throw HTTPFailure(.tooManyRedirects, "too many redirects: the limit is \(request.maximumRedirects)")
            }
            let redirect: HTTPRedirect = try HTTPRedirect(status: reply.status, source: request.url, location: location)
            redirects.append(redirect)
            request = redirect.applied(to: request)
        }
    }

    private func transfer() throws -> HTTPReply {
        var outgoing: HTTPRequest = request
        if let cookie: String = cookies?.header(for: request.url), request.headers["Cookie"] == nil {
            outgoing.headers.add("Cookie", cookie)
        }
        try outgoing.validate()
        let transfer: CurlTransfer = try CurlTransfer(outgoing, settings: settings, download: download)
        try engine.perform(transfer) {
            if let download: HTTPDownload = download {
                try download.save(transfer)
            } else {
                try transfer.wait()
            }
        }
        return transfer.reply
    }
}
