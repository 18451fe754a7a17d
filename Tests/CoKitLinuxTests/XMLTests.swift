import CoKitLinux
import Foundation
import TestSupport
import Testing

private func events(_ xml: String) throws -> [XMLEvent] {
    try XMLEvent.co_parse(Data(xml.utf8)).all()
}

private func refusal(_ xml: String) throws -> XMLSyntaxError {
    try #require(#expect(throws: XMLSyntaxError.self, "\(xml.prefix(100))") { _ = try events(xml) })
}

private func element(_ name: XMLEvent.Name, _ text: String) -> [XMLEvent] {
    [.startElement(name, attributes: [:]), .text(text), .endElement(name)]
}

private let sample = """
    <?xml version="1.0"?><!DOCTYPE feed [<!ENTITY co "AT&amp;T"><!ENTITY b "<b>&co;</b>">]><?style x?>\
    <feed xmlns="urn:a" xmlns:m="urn:m b" id="&co;&#33;" m:id=""><!--c-->é &lt;<![CDATA[<&\r\n>]]>\r\n&b;<m:e/></feed>
    """

private let sampleEvents: [XMLEvent] = {
    let (feed, empty) = (XMLEvent.Name("feed", namespace: "urn:a"), XMLEvent.Name("e", namespace: "urn:m b"))
    let head: [XMLEvent] = [
        .processingInstruction(target: "style", data: "x"),
        .startElement(feed, attributes: ["id": "AT&T!", XMLEvent.Name("id", namespace: "urn:m b"): ""]),
        .comment("c"), .text("é <<&\n>\n"),
    ]
    return head + element(XMLEvent.Name("b", namespace: "urn:a"), "AT&T")
        + [.startElement(empty, attributes: [:]), .endElement(empty), .endElement(feed)]
}()

@Suite struct XMLTests {
    @Test func documentBecomesItsEvents() async throws {
        try await inCoroutine { folder in
            let fromFile = try XMLEvent.co_parse(contentsOf: folder.write(sample, to: "f")).all()
            #expect(fromFile == sampleEvents)
        }
    }

    @Test func eventsDoNotDependOnWhereReadsAreCut() async throws {
        try await inCoroutine { _ throws in
            let rest = sample.dropFirst(#"<?xml version="1.0"?>"#.count)
            for cut in 0...rest.utf8.count {
                #expect(try events(String(repeating: " ", count: 65_536 - cut) + rest) == sampleEvents, "cut at \(cut)")
            }
            let lines = String(repeating: "é\r\n", count: 50_000)
            for (open, close) in [("", ""), ("<![CDATA[", "]]>")] {
                let isWhole =
                    try events("<a>\(open)\(lines)\(close)</a>")
                    == element("a", String(repeating: "é\n", count: 50_000))
                #expect(isWhole)
            }
        }
    }

    @Test func encodingsAreDecoded() async throws {
        try await inCoroutine { _ throws in
            let documents = [
                Data("\u{FEFF}<a>€</a>".utf8), "<a>€</a>".data(using: .utf16)!,
                #"<?xml version="1.0" encoding="windows-1252"?><a>€</a>"#.data(using: .windowsCP1252)!,
            ]
            for document in documents { #expect(try XMLEvent.co_parse(document).all() == element("a", "€")) }
            for prolog in [
                "", #"<?xml version="1.0" encoding="Shift_JIS"?>"#, #"<?xml version="1.0" encoding="none"?>"#,
            ] {
                for (before, after) in [("<a>", "</a>"), ("<a/>", "  ")] {
                    let invalid = Data((prolog + before).utf8) + [0xFF, 0xFF] + Data(after.utf8)
                    #expect(throws: XMLSyntaxError.self) { try XMLEvent.co_parse(invalid).all() }
                }
            }
        }
    }

    @Test func everyTruncationThrows() async throws {
        try await inCoroutine { _ throws in
            let whole = Data(sample.utf8)
            for length in 0..<whole.count {
                #expect(throws: XMLSyntaxError.self, "\(length) bytes") {
                    try XMLEvent.co_parse(whole.prefix(length)).all()
                }
            }
            #expect(try refusal("").reason == "The document ends before its root element")
            #expect(try refusal("<a>\n<b>text").description == "XML, line 2, column 8: The document ends before </b>")
            _ = try refusal("<a/><!-- unfinished")
        }
    }

    @Test func malformedInputThrowsWithItsPlaceAfterTheEventsBeforeIt() async throws {
        try await inCoroutine { folder in
            let url = try folder.write("<a>\n<b/>\n  AT&T rocks</a>", to: "f")
            let generator = XMLEvent.co_parse(contentsOf: url)
            #expect(try (0..<4).map { _ in try generator.next() }.last == .endElement("b"))
            let error = #expect(throws: XMLSyntaxError.self) { try generator.next() }
            #expect(error?.url == url && error?.line == 3 && error?.column == 7, "\(String(describing: error))")
            let faults = [
                "<a></b>", "<a/><b/>", "<a x='1' x='2'/>", "<p:a/>", "<a>\u{1}</a>", "<a>\0</a>", "text",
                "<!DOCTYPE a SYSTEM 'a.dtd'><a>&nbsp;</a>",
            ]
            for fault in faults { #expect(try refusal("\n" + fault).line == 2) }
        }
    }

    @Test func stoppingEarlyReadsNoFurtherAndClosesTheFile() async throws {
        try await inCoroutine { folder in
            let pipe = try OpenPipe("pipe", in: folder)
            pipe.send("<feed><title>First</title><item>")
            for event in XMLEvent.co_parse(contentsOf: pipe.url) where event == .text("First") { break }
            try waitUntil { try folder.descriptors(on: "pipe").count == 1 }
            #expect(try XMLEvent.co_parse(Data("<a><b></a>".utf8)).next() == .startElement("a", attributes: [:]))
        }
    }

    /// The outside file is a pipe with no writer, so a parser that opened it would hang.
    @Test func nothingOutsideTheDocumentIsOpened() async throws {
        try await inCoroutine { folder in
            let outside = try folder.makePipe("outside").path
            let uses = [
                "<!ENTITY e SYSTEM '\(outside)'>]><a>&e;</a>", "<!ENTITY % e SYSTEM '\(outside)'> %e;]><a/>",
                "<!ENTITY e PUBLIC 'id' '\(outside)'><!ENTITY f '&e;'>]><a x='&f;'/>",
                "<!ENTITY % p \"<!ENTITY e SYSTEM '\(outside)'>\"> %p;]><a>&e;</a>",
            ]
            for use in uses { #expect(try refusal("<!DOCTYPE a [" + use).reason.contains("'e' is external")) }
            #expect(
                try events("<!DOCTYPE a SYSTEM '\(outside)' [<!ENTITY e SYSTEM '\(outside)'>]><a>x</a>")
                    == element("a", "x"))
        }
    }

    @Test func expansionIsBounded() async throws {
        try await inCoroutine { _ throws in
            let levels = (1...12).map { "<!ENTITY e\($0) '\(String(repeating: "&e\($0 - 1);", count: 10))'>" }.joined()
            let large = String(repeating: "x", count: 50_000)
            let bombs = [
                "<!ENTITY e0 'ha'>\(levels)]><a>&e12;</a>", "<!ENTITY e0 ''>\(levels)]><a x='&e12;'/>",
                "<!ENTITY e '&e;'>]><a>&e;</a>",
                "<!ENTITY e '\(large)'>]><a>\(String(repeating: "<b>&e;</b>", count: 5_000))</a>",
                "<!ATTLIST b x CDATA '\(large)'>]><a>\(String(repeating: "<b/>", count: 5_000))</a>",
                "<!ENTITY % p '<!--\(large)-->'>\(String(repeating: "%p;<!---->", count: 5_000))]><a/>",
            ]
            for bomb in bombs {
                #expect(try refusal("<!DOCTYPE a [" + bomb).cause == .expansion)
            }
            let honest =
                "<!DOCTYPE a [<!ENTITY n 'noun (common)'>]><a>\(String(repeating: "&n; word ", count: 50_000))</a>"
            #expect(try events(honest).count == 3)
        }
    }

    @Test func entitiesMayNestAsDeepAsEveryLibxml2Allows() async throws {
        try await inCoroutine { _ throws in
            func nested(_ depth: Int) -> String {
                let levels = (2...depth).map { "<!ENTITY e\($0) '&e\($0 - 1);'>" }.joined()
                return "<!DOCTYPE a [<!ENTITY e1 'x'>\(levels)]><a>&e\(depth);</a>"
            }
            #expect(try events(nested(39)) == element("a", "x"))
            #expect(try refusal(nested(41)).cause == .expansion)
        }
    }

    @Test func depthAndTextAreLimited() async throws {
        try await inCoroutine { _ throws in
            #expect(
                try events(String(repeating: "<a>", count: 256) + String(repeating: "</a>", count: 256)).count == 512)
            #expect(try refusal(String(repeating: "<a>", count: 100_000)).reason.contains("256"))
            #expect(try refusal("<a>" + String(repeating: "x", count: 10_000_001) + "</a>").reason.contains("10000000"))
            #expect(try refusal("<a><!--" + String(repeating: "x", count: 11_000_000)).reason.contains("10000000"))
        }
    }

    @Test func damagedDocumentsAreBalancedOrRefused() async throws {
        try await inCoroutine { _ throws in
            var random = SeededGenerator(seed: 3)
            var refused = 0
            for _ in 0..<mutationRounds {
                do {
                    var open: [XMLEvent.Name] = []
                    for event in try XMLEvent.co_parse(Data(sample.utf8).mutated(using: &random)).all() {
                        if case .startElement(let name, _) = event { open.append(name) }
                        if case .endElement(let name) = event { #expect(open.popLast() == name) }
                    }
                    #expect(open.isEmpty)
                } catch let error as XMLSyntaxError {
                    #expect(error.line >= 1 && error.column >= 1 && !error.reason.isEmpty)
                    refused += 1
                }
            }
            #expect(refused > 0)
        }
    }
}
