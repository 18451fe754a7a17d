import CoKitLinux
import Foundation
import TestSupport
import Testing

/// A reader on a pipe that a child fills with `data`. The child lives as long as `body` runs.
private func withStream<T>(of data: Data, _ body: (CoReader) throws -> T) throws -> T {
    let process = try CoProcess(["cat"])
    co_launch {
        try process.write(data)
        process.closeInput()
    }
    defer { withExtendedLifetime(process) {} }
    return try body(process.output)
}

/// The rows of the table of cokit's categories in docs/porting.md.
@Suite struct PortingTests {
    @Test func dataGoesToAndFromAPath() async throws {
        try await inCoroutine { folder throws in
            Data([1]).co_write(toFile: folder["f"])
            try Data([2]).co_write(toFile: folder["f"], options: .atomic).await()
            #expect(try Data.co_contents(ofFile: folder["f"], options: .mappedIfSafe).await() == Data([2]))
            expectRejection(Data().co_write(toFile: folder["f"], options: .withoutOverwriting), .fileWriteFileExists)
            expectRejection(Data.co_contents(ofFile: folder["missing"]), .fileReadNoSuchFile, saying: "missing")
        }
    }

    @Test func arraysAndDictionariesGoToAndFromFiles() async throws {
        try await inCoroutine { folder throws in
            func roundTrip(_ value: Any) throws -> Any {
                let data = try PropertyListSerialization.co_data(fromPropertyList: value, format: .xml).await()
                try data.co_write(toFile: folder["f"], options: .atomic).await()
                return try PropertyListSerialization.co_propertyList(
                    from: Data.co_contents(ofFile: folder["f"]).await()
                )
                .await()
            }
            #expect(try roundTrip(["a", "é"]) as? [String] == ["a", "é"])
            #expect(try roundTrip(["k": [1, 2]]) as? [String: [Int]] == ["k": [1, 2]])
        }
    }

    @Test func jsonAndPropertyListsGoThroughStreams() async throws {
        try await inCoroutine { _ throws in
            let value = ["numbers": Array(0..<30_000)]
            let json = try JSONSerialization.co_data(withJSONObject: value).await()
            let fromJSON = try withStream(of: json) {
                try JSONSerialization.co_jsonObject(with: $0.readToEnd()).await()
            }
            #expect(fromJSON as? [String: [Int]] == value)
            let list = try PropertyListSerialization.co_data(fromPropertyList: value, format: .binary).await()
            let fromList = try withStream(of: list) {
                try PropertyListSerialization.co_propertyList(from: $0.readToEnd()).await()
            }
            #expect(fromList as? [String: [Int]] == value)
        }
    }

    @Test func xmlIsParsedAsAStreamDeliversIt() async throws {
        try await inCoroutine { _ throws in
            let process = try CoProcess(["cat"])
            let events = XMLEvent.co_parse(from: process.output)
            try process.write(Data("<list><a/>".utf8))
            #expect(try events.take(3).last == .endElement("a"))
            #expect(throws: CoError.timedOut) { try co_timeout(.milliseconds(5)) { try events.next() } }
            try process.write(Data("<b/></list>".utf8))
            process.closeInput()
            #expect(try events.all() == [.startElement("b", attributes: [:]), .endElement("b"), .endElement("list")])

            try withStream(of: Data("<list><a/>".utf8)) { reader throws in
                let cut = XMLEvent.co_parse(from: reader)
                #expect(try cut.take(3).count == 3)
                #expect(throws: XMLSyntaxError.self) { try cut.next() }
            }
        }
    }
}
