import CoKitLinux
import Foundation
import TestSupport
import Testing

private struct Article: Codable, Equatable {
    var pageCount: Int
    var tags: [String]
}

/// A binary property list of `depth` arrays, each of which holds the next one `fanOut` times.
private func binaryArrays(depth: Int, fanOut: Int) -> Data {
    func bytes(_ value: Int, _ width: Int) -> Data { withUnsafeBytes(of: value.bigEndian) { Data($0.suffix(width)) } }
    var objects = Data("bplist00".utf8)
    var offsets = Data()
    for level in 0...depth {
        offsets += bytes(objects.count, 4)
        objects.append(0xA0 + UInt8(level < depth ? fanOut : 0))
        for _ in 0..<(level < depth ? fanOut : 0) { objects += bytes(level + 1, 4) }
    }
    return [objects, offsets, bytes(0x0404, 8), bytes(depth + 1, 8), bytes(0, 8), bytes(objects.count, 8)].reduce(
        Data(), +)
}

@Suite struct SerializationTests {
    @Test func codersUseTheirSettings() async throws {
        try await inCoroutine { _ throws in
            let article = Article(pageCount: 3, tags: ["é"])
            let (encoder, decoder) = (JSONEncoder(), JSONDecoder())
            encoder.keyEncodingStrategy = .convertToSnakeCase
            encoder.outputFormatting = .sortedKeys
            decoder.keyDecodingStrategy = .convertFromSnakeCase
            let json = try encoder.co_encode(article).await()
            #expect(json == Data(#"{"page_count":3,"tags":["é"]}"#.utf8))
            #expect(try decoder.co_decode(Article.self, from: json).await() == article)
            #expect(throws: DecodingError.self) { try JSONDecoder().co_decode(Article.self, from: json).await() }
            #expect(throws: EncodingError.self) { try encoder.co_encode([Double.nan]).await() }
            let plist = try PropertyListEncoder().co_encode(article).await()
            #expect(try PropertyListDecoder().co_decode(Article.self, from: plist).await() == article)
        }
    }

    @Test func fragmentsAreWrittenOnlyWhenAllowed() async throws {
        try await inCoroutine { _ throws in
            for (value, json) in [("[a", #""[a""#), (1, "1"), (NSNull(), "null")] as [(Any, String)] {
                expectRejection(
                    JSONSerialization.co_data(withJSONObject: value), .propertyListReadCorrupt,
                    saying: "fragmentsAllowed")
                #expect(
                    try JSONSerialization.co_data(withJSONObject: value, options: .fragmentsAllowed).await()
                        == Data(json.utf8))
            }
        }
    }

    @Test func valuesThatJSONCannotHoldAreRejected() async throws {
        try await inCoroutine { _ throws in
            for value in [[Double.nan], [Decimal.nan], [Date()], [1: 2, 3: 4], [Article(pageCount: 0, tags: [])]]
                as [Any]
            {
                expectRejection(
                    JSONSerialization.co_data(withJSONObject: value, options: .sortedKeys), .propertyListReadCorrupt)
            }
            for text in ["", "[1,", String(repeating: "[", count: 100_000)] {
                expectRejection(JSONSerialization.co_jsonObject(with: Data(text.utf8)), .propertyListReadCorrupt)
            }
        }
    }

    @Test func whatIsWrittenAtTheDepthLimitCanBeRead() async throws {
        try await inCoroutine { _ throws in
            let json = try JSONSerialization.co_data(withJSONObject: nestedArrays(512)).await()
            #expect(try JSONSerialization.co_jsonObject(with: json).await() is [Any])
            for format in [PropertyListSerialization.PropertyListFormat.xml, .binary] {
                let plist = try PropertyListSerialization.co_data(fromPropertyList: nestedArrays(512), format: format)
                    .await()
                #expect(try PropertyListSerialization.co_propertyList(from: plist).await() is [Any])
            }
        }
    }

    @Test func everyWriterRejectsValuesTooDeepOrCyclic() async throws {
        let values = try await withWatchdog {
            let cyclic = NSMutableDictionary()
            cyclic["self"] = NSMutableArray(object: cyclic)
            return Locked([nestedArrays(513), nestedArrays(50_000), ["key": nestedArrays(512)], cyclic])
        }
        try await inCoroutine { _ throws in
            for value in values.value {
                expectRejection(
                    JSONSerialization.co_data(withJSONObject: value), .propertyListReadCorrupt, saying: "512")
                expectRejection(
                    PropertyListSerialization.co_data(fromPropertyList: value, format: .xml), .propertyListWriteStream,
                    saying: "512")
                expectRejection(
                    NSKeyedArchiver.co_archivedData(withRootObject: value, requiringSecureCoding: true),
                    .coderInvalidValue, saying: "512")
            }
        }
        // Releasing them recurses as deeply, which only a large stack can take.
        _ = Unmanaged.passRetained(values)
    }

    @Test(arguments: [false, true]) func propertyListsComeBackAsWritten(isBinary: Bool) async throws {
        try await inCoroutine { _ throws in
            let date = Date(timeIntervalSince1970: 86_400)
            let value: [String: Any] = ["date": date, "data": Data([0]), "list": Array(0..<300)]
            let data = try PropertyListSerialization.co_data(
                fromPropertyList: value, format: isBinary ? .binary : .xml, options: 0
            ).await()
            let read = try PropertyListSerialization.co_propertyList(
                from: (Data([9]) + data).dropFirst(), options: [], format: nil
            ).await()
            #expect(NSDictionary(dictionary: value).isEqual(to: try #require(read as? [String: Any])))
        }
    }

    @Test func propertyListsThatWouldTrapOrNeverEndAreRejected() async throws {
        try await inCoroutine { _ throws in
            expectRejection(
                PropertyListSerialization.co_data(fromPropertyList: ["a"], format: .openStep),
                .propertyListWriteStream, saying: "OpenStep")
            for value in [[NSNull()], [1: 2], [Date(timeIntervalSince1970: .nan)]] as [Any] {
                expectRejection(
                    PropertyListSerialization.co_data(fromPropertyList: value, format: .xml), .propertyListWriteStream)
            }
            #expect(
                try PropertyListSerialization.co_propertyList(from: binaryArrays(depth: 4, fanOut: 2)).await() is [Any])
            let deepXML = "<plist>" + String(repeating: "<array>", count: 100_000)
            for data in [
                binaryArrays(depth: 40, fanOut: 2), binaryArrays(depth: 600, fanOut: 1), Data(deepXML.utf8),
                Data("bplist00".utf8),
            ] {
                expectRejection(PropertyListSerialization.co_propertyList(from: data), .propertyListReadCorrupt)
                #expect(throws: DecodingError.self) {
                    try PropertyListDecoder().co_decode([Int].self, from: data).await()
                }
            }
        }
    }

    @Test(arguments: [false, true]) func damagedPropertyListsAreReadOrRejected(isBinary: Bool) async throws {
        try await inCoroutine { _ throws in
            let value: [String: Any] = [
                "pageCount": 1 << 40, "tags": ["é", "a"],
                "more": [Date(timeIntervalSince1970: 0), 1.5, true, Data([1])] as [Any],
            ]
            let sound = try PropertyListSerialization.data(
                fromPropertyList: value, format: isBinary ? .binary : .xml, options: 0)
            var random = SeededGenerator(seed: 1)
            let outcomes = try co_batch_await(
                (0..<mutationRounds).map { _ in
                    PropertyListDecoder().co_decode(Article.self, from: sound.mutated(using: &random))
                })
            let rejected = outcomes.count { (try? $0.get()) == nil }
            #expect(rejected > 0 && rejected < outcomes.count)
        }
    }
}
