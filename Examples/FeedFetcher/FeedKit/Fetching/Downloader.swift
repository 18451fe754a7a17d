import CoKitLinux
import Foundation

/// Gets the bytes at a URL, within limits of time and size.
package struct Downloader: Sendable {
    /// For all of one download: its redirects, its retries and the waits between them.
    let timeout: Duration
    let maximumSize: Int
    private let client: HTTPClient = HTTPClient(userAgent: "feedfetcher (CoKit)")

    /// A server that is still busy after this many waits is left alone until the next run.
    private static let retries: Int = 2

    package init(timeout: Duration, maximumSize: Int) {
        self.timeout = timeout
        self.maximumSize = maximumSize
    }

    /// Suspends until the download is complete. A version that `validators` name is not sent again.
    func download(_ address: String, unless validators: Validators) throws -> Download {
        guard let url: URL = Link.url(address) else { throw Failure("not a valid URL") }
        do {
            return try co_timeout(timeout) {
                if url.isFileURL { return Download(document: try LocalFile.read(url.path, maximumSize: maximumSize)) }
                return try get(url, unless: validators)
            }
        } catch CoError.timedOut {
            throw Failure("timed out after \(timeout)")
        } catch let error as HTTPError where error.kind == .tooLarge {
            throw Failure("too large: \(error.reason) (see --max-size)")
        }
    }

    private func get(_ url: URL, unless validators: Validators) throws -> Download {
        var request: HTTPRequest = HTTPRequest(url, timeout: nil, maximumSize: maximumSize)
        request.keepsCookies = true
        request.headers["If-None-Match"] = validators.etag
        request.headers["If-Modified-Since"] = validators.lastModified
        let response: HTTPResponse = try send(request)

        let movedTo: String? = response.redirects.prefix(while: \.isPermanent).last.map {
            Address.moved(from: url, to: $0.destination)
        }
        if response.status == 304 && (validators.etag ?? validators.lastModified) != nil {
            // The validators are the old place's, and may match at the new one by chance.
            return movedTo == nil ? Download() : try get(url, unless: Validators())
        }
        guard response.isSuccess else { throw Refusal(response) }
        return Download(
            document: Document(
                bytes: [UInt8](response.body), url: Address.withoutCredentials(response.url),
                contentType: response.headers["Content-Type"], maximumSize: maximumSize),
            validators: Validators(response), movedTo: movedTo, isTemporary: response.isTemporary)
    }

    /// Waits as long as a busy server asks, unless that would outlast the timeout.
    private func send(_ request: HTTPRequest) throws -> HTTPResponse {
        let deadline: ContinuousClock.Instant = co_now() + timeout
        for _ in 0..<Self.retries {
            let response: HTTPResponse = try co_await(client.co_send(request))
            // The margin leaves time for the answer, so that the cause reported is the server's and not a timeout.
            guard response.status >= 400, let wait: Duration = Refusal(response).busyFor,
                wait + .milliseconds(250) < deadline - co_now()
            else { return response }
            try co_delay(wait)
        }
        return try co_await(client.co_send(request))
    }
}
