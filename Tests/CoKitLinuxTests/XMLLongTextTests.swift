import CoKitLinux
import Testing

/// Taking long texts past libxml2 must change nothing that a consumer hears, and no verdict.
@Suite struct XMLLongTextTests {
    private final class Transcript: XMLConsumer {
        var bytes: [UInt8] = []
        var textCalls = 0

        func start(_ name: XMLRawName, attributes: XMLRawAttributes, namespacesInScope: Int) {
            bytes += [1] + String(cString: name.local).utf8 + (0..<attributes.count).flatMap { attributes[$0].value }
        }
        func end() { bytes.append(2) }
        func add(aside: XMLEvent) { bytes += [3] + String(describing: aside).utf8 }
        func add(text: UnsafeBufferPointer<UInt8>) {
            bytes += text
            textCalls += 1
        }
    }

    /// The events, or else "refused".
    private func read(
        _ text: String, skipping: Bool, pieceSize: Int = 1 << 20, into transcript: Transcript = Transcript()
    ) throws -> String {
        let parser = try XMLPushParser(url: nil, isLenient: true, consumer: transcript)
        let bytes = Array(text.utf8)
        do {
            for start in stride(from: 0, to: bytes.count, by: pieceSize) {
                try bytes[start...].prefix(pieceSize).withUnsafeBufferPointer {
                    try skipping ? parser.parse(validUTF8: $0) : parser.parse(UnsafeRawBufferPointer($0))
                }
            }
            try parser.finish()
        } catch is XMLSyntaxError {
            return "refused"
        }
        return String(decoding: transcript.bytes, as: UTF8.self)
    }

    private let long = String(repeating: "é wörd\n", count: 20)

    @Test func longTextComesInOnePiece() throws {
        let transcript = Transcript()
        let text = "<doc>&lt;\(long)&amp;lt;&quot;&apos;&gt;<![CDATA[&lt;\(long)]]></doc>"
        #expect(try read(text, skipping: true, into: transcript) == "\u{1}doc<\(long)&lt;\"'>&lt;\(long)\u{2}")
        #expect(transcript.textCalls <= 3)
    }

    @Test func laterFaultKeepsItsLine() throws {
        let parser = try XMLPushParser(url: nil, isLenient: true, consumer: Transcript())
        let error = #expect(throws: XMLSyntaxError.self) {
            try Array("<doc>\(long)</b>".utf8).withUnsafeBufferPointer(parser.parse(validUTF8:))
        }
        #expect(error?.line == 21)
    }

    @Test(arguments: 0..<4)
    func randomDocumentsReadAsLibxml2ReadsThem(seed: Int) throws {
        var state = UInt64(seed) + 1
        func pick<Value>(_ values: [Value]) -> Value {
            state = state &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
            return values[Int(state >> 33) % values.count]
        }
        let usual = [long, long, long, "x", " ", "&lt;", "&amp;", "&quot;", ">", "]", "\t", "漢", "<b/>"]
        let odd = ["&#233;", "&e;", "&", "&lt", "]]>", "\r\n", "\r", "\u{1}", "\u{FFFF}", "\u{FFFD}", "<![CDATA[", "<"]
        let frames = [
            ("", ""), ("<b>", "</b>"), ("<![CDATA[", "]]>"), ("<![CDATA[", "]]>"), ("<!--<c>", "-->"),
            ("<?p <c>", "?>"), ("<b c='>", "'/>"),
        ]
        var accepted = 0
        for _ in 0..<500 {
            let parts = (0..<pick([1, 2, 4])).map { _ in
                let (open, close) = pick(frames)
                return open
                    + (0..<pick([1, 3, 6])).map { _ in pick(pick([usual, usual, usual, usual, odd])) }.joined() + close
            }
            let text =
                pick(["", "", "", "<!DOCTYPE doc [<!ENTITY e 'x'>]>"]) + "<doc>" + parts.joined() + "</doc>"
                + pick(["", "", "", long + "<"])
            let pieceSize = pick([1 << 20, 1 << 20, 401])
            let expected = try read(text, skipping: false)
            #expect(try read(text, skipping: true, pieceSize: pieceSize) == expected, "\(text.debugDescription)")
            if expected != "refused" { accepted += 1 }
        }
        #expect((100..<450).contains(accepted))
    }
}
