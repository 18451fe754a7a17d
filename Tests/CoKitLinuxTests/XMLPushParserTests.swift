import CoKitLinux
import Testing

@Suite struct XMLPushParserTests {
    private struct Stop: Error {}

    private final class Transcript: XMLConsumer {
        var text = ""

        func start(_ name: XMLRawName, attributes: XMLRawAttributes, namespacesInScope: Int) throws {
            if String(cString: name.local) == "stop" { throw Stop() }
            let values = attributes.map { String(decoding: $0.value, as: UTF8.self) }.joined()
            text += "(\(String(cString: name.local))\(namespacesInScope)\(values)"
        }
        func end() { text += ")" }
        func add(text piece: UnsafeBufferPointer<UInt8>) { text += String(decoding: piece, as: UTF8.self) }
    }

    private func feed(_ text: String, to parser: XMLPushParser) throws {
        try Array(text.utf8).withUnsafeBytes(parser.parse)
    }

    @Test func consumerHearsPiecesThatEndAnywhereAndTheNamespacesInScope() throws {
        let transcript = Transcript()
        let parser = try XMLPushParser(consumer: transcript)
        for letter in "<a xmlns='urn:a' xmlns:b='urn:b'><c xmlns:d='urn:d' e='&lt;'>x</c><!--y--><f/></a>" {
            try feed(String(letter), to: parser)
        }
        try parser.finish()
        #expect(transcript.text == "(a2(c3<x)(f2))")
        #expect(throws: XMLSyntaxError.self) { try feed("<g/>", to: parser) }
    }

    @Test func consumersErrorEndsTheDocument() throws {
        let transcript = Transcript()
        let parser = try XMLPushParser(consumer: transcript)
        #expect(throws: Stop.self) { try feed("<a><stop/><b/>", to: parser) }
        #expect(throws: Stop.self) { try feed("</a>", to: parser) }
        #expect(throws: Stop.self) { try parser.finish() }
        #expect(transcript.text == "(a0")
    }
}
