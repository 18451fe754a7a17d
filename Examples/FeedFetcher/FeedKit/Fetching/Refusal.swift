import CoKitLinux

/// A server's answer with a status that brings no document.
package struct Refusal: Error, CustomStringConvertible {
    let status: Int
    /// How many seconds the server asked us to stay away.
    let retryAfter: Int?
    /// The address itself is said to be gone for good.
    private(set) var isGone: Bool

    package init(status: Int, retryAfter: Int? = nil) {
        self.status = status
        self.retryAfter = retryAfter
        isGone = status == 410
    }

    /// Retry-After is a number of seconds or a date.
    init(_ response: HTTPResponse) {
        // Some servers send a fraction, and some more digits than an integer has.
        let number: Double? = response.line("Retry-After").flatMap { Double($0) }
        let seconds: Int? =
            number.flatMap { Int(exactly: min($0, Double(Int32.max)).rounded(.up)) }
            ?? response.time("Retry-After").map { $0.seconds - response.serverTime.seconds }
        self.init(status: response.status, retryAfter: seconds.map { max($0, 0) })
        if response.isTemporary { isGone = false }
    }

    /// The wait after which a server that is only busy wants to be asked again.
    var busyFor: Duration? { status == 429 || status == 503 ? retryAfter.map { .seconds($0) } : nil }

    package var description: String {
        let name: String = Self.statusNames[status].map { " " + $0 } ?? ""
        return "HTTP \(status)\(name)" + (retryAfter.map { "; retry after \($0) s" } ?? "")
    }

    private static let statusNames: [Int: String] = [
        401: "Unauthorized", 403: "Forbidden", 404: "Not Found", 410: "Gone", 429: "Too Many Requests",
        500: "Internal Server Error", 502: "Bad Gateway", 503: "Service Unavailable", 504: "Gateway Timeout",
    ]
}
