/// Bytes as they came from a server or a file.
package struct Document: Sendable {
    package var bytes: [UInt8]
    /// Where the bytes came from, if that is a place against which relative links make sense.
    package var url: String?
    /// The server's Content-Type, which may name a character set.
    package var contentType: String?
    /// How large it may be when unpacked.
    package var maximumSize: Int

    package init(bytes: [UInt8], url: String? = nil, contentType: String? = nil, maximumSize: Int = 32 << 20) {
        self.maximumSize = maximumSize
        self.bytes = bytes
        self.url = url
        self.contentType = contentType
    }

    /// All of it as valid UTF-8, unpacked if it is a gzip file.
    func decoded() throws -> [UInt8] {
        Charset.decode(try Gzip.unpacked(bytes, maximumSize: maximumSize), contentType: contentType)
    }

    /// The same from its first visible character on.
    func text() throws -> ArraySlice<UInt8> {
        var text: ArraySlice<UInt8> = try decoded()[...]
        while true {
            text = text.drop { $0 <= .space }
            guard text.starts(with: "\u{FEFF}".utf8) else { return text }
            text = text.dropFirst(3)
        }
    }
}
