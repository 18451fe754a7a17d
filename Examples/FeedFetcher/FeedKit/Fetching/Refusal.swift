import CoKitLinux

/// A server's answer with a status that brings no document.
package struct Refusal: Error, CustomStringConvertible {
    let status: Int
    /// How many seconds the server asked us to stay away.
    let retryAfter: Int?

    package init(status: Int, retryAfter: Int? = nil) {
        self.status = status
        self.retryAfter = retryAfter
    }

    /// Retry-After is a number of seconds or a date. A date is by the server's clock, which may differ from ours.
    init(_ response: HTTPResponse) {
        func time(_ field: String) -> Timestamp? {
            response.headers[field]?.singleLine.flatMap { Timestamp(parsingEnglish: ArraySlice($0.utf8)) }
        }
        // Some servers send a fraction, and some more digits than an integer has.
        let number: Double? = response.headers.values(for: "Retry-After").first?.trimmed.flatMap { Double($0) }
        let seconds: Int? =
            number.flatMap { Int(exactly: min($0, Double(Int32.max)).rounded(.up)) }
            ?? time("Retry-After").map { $0.seconds - (time("Date") ?? .now).seconds }
        self.init(status: response.status, retryAfter: seconds.map { max($0, 0) })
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
