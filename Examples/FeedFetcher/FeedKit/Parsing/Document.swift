/// Bytes as they came from a server or a file.
package struct Document: Sendable {
    package var bytes: [UInt8]
    /// Where the bytes came from, if that is a place against which relative links make sense.
    package var url: String?
    /// The server's Content-Type, which may name a character set.
    package var contentType: String?

    package init(bytes: [UInt8], url: String? = nil, contentType: String? = nil) {
        self.bytes = bytes
        self.url = url
        self.contentType = contentType
    }

    /// The text as valid UTF-8, from its first visible character on.
    var utf8: ArraySlice<UInt8> {
        var text: ArraySlice<UInt8> = Charset.decode(bytes, contentType: contentType)[...]
        while true {
            text = text.drop { $0 <= .space }
            guard text.starts(with: "\u{FEFF}".utf8) else { return text }
            text = text.dropFirst(3)
        }
    }
}
