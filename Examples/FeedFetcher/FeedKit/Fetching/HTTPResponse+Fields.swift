import CoKitLinux

extension HTTPResponse {
    /// Whether it came by way of a redirect that is not permanent, and so says nothing lasting of the address asked for.
    var isTemporary: Bool { !redirects.allSatisfy(\.isPermanent) }

    /// The server's clock, which may differ from ours.
    var serverTime: Timestamp { time("Date") ?? .now }

    func line(_ field: String) -> String? { headers.values(for: field).first?.singleLine }

    func time(_ field: String) -> Timestamp? { line(field).flatMap { Timestamp(parsing: $0) } }
}

extension Validators {
    /// A Last-Modified in the future or in 1970 is left out, since the server would answer it with 304 for ever.
    init(_ response: HTTPResponse) {
        let isSound: Bool =
            response.time("Last-Modified").map { !$0.isPlaceholder && $0.seconds <= response.serverTime.seconds }
            ?? true
        self.init(etag: response.line("ETag"), lastModified: isSound ? response.line("Last-Modified") : nil)
    }
}
