import CoKitLinux
import Foundation
import TestSupport
import Testing

/// A binary property list of one array, which names `leaf` that many times.
private func binaryList(repeating leaf: Data, marker: UInt8, unit: Int, count: Int) -> Data {
    func bytes(_ value: Int, _ width: Int) -> Data { withUnsafeBytes(of: value.bigEndian) { Data($0.suffix(width)) } }
    let array = Data([0xAF, 0x12]) + bytes(count, 4) + Data(repeating: 1, count: count)
    let objects = [Data("bplist00".utf8), array, Data([marker, 0x12]), bytes(leaf.count / unit, 4), leaf].joined()
    let trailer = [bytes(0x0401, 8), bytes(2, 8), bytes(0, 8), bytes(objects.count, 8)].joined()
    return Data(objects) + bytes(8, 4) + bytes(8 + array.count, 4) + trailer
}

/// A keyed archive, written without building the objects. Its root is object 1, and a class is named in place.
private func archive(_ objects: [String], classes: [String]) -> Data {
    let descriptions = classes.map { "<dict><key>$classname</key><string>\($0)</string></dict>" }
    var table = (objects + descriptions).joined()
    for (index, name) in classes.enumerated() {
        table = table.replacingOccurrences(of: "[\(name)]", with: uid(1 + objects.count + index))
    }
    return Data(
        """
        <plist><dict><key>$archiver</key><string>NSKeyedArchiver</string>
        <key>$top</key><dict><key>root</key>\(uid(1))</dict>
        <key>$objects</key><array><string>$null</string>\(table)</array></dict></plist>
        """.utf8)
}

private func uid(_ number: Int) -> String { "<dict><key>CF$UID</key><integer>\(number)</integer></dict>" }

private func record(_ name: String, _ fields: [String: String]) -> String {
    "<dict><key>$class</key>[\(name)]" + fields.map { "<key>\($0)</key>\($1)" }.joined() + "</dict>"
}

private func collection(_ name: String, of members: some Collection<Int>) -> String {
    let list = "<array>" + members.map(uid).joined() + "</array>"
    return name == "NSOrderedSet"
        ? record(name, Dictionary(uniqueKeysWithValues: members.enumerated().map { ("NS.object.\($0)", uid($1)) }))
        : record(name, name == "NSDictionary" ? ["NS.keys": list, "NS.objects": list] : ["NS.objects": list])
}

/// A collection of `count` arrays, each of one number.
private func arrays(in name: String, count: Int) -> Data {
    let members = (0..<count).map { collection("NSArray", of: [2 + count + $0]) }
    let numbers = (0..<count).map { "<integer>\($0)</integer>" }
    return archive([collection(name, of: 2..<2 + count)] + members + numbers, classes: ["NSArray", name])
}

@Suite struct SerializationCostTests {
    @Test(arguments: [(0x4F, 1), (0x5F, 1), (0x6F, 2)] as [(UInt8, Int)])
    func sharedTextOrDataIsReadUpToALimit(marker: UInt8, unit: Int) async throws {
        try await inCoroutine { _ throws in
            let leaf = Data(repeating: UInt8(ascii: "a"), count: 50_000)
            let modest = binaryList(repeating: leaf, marker: marker, unit: unit, count: 100)
            #expect(try (PropertyListSerialization.co_propertyList(from: modest).await() as? [Any])?.count == 100)

            let huge = binaryList(repeating: leaf, marker: marker, unit: unit, count: 50_000)
            let limit = "more than 67108864 bytes"
            expectRejection(
                PropertyListSerialization.co_propertyList(from: huge), .propertyListReadCorrupt, saying: limit)
            expectRejection(NSKeyedUnarchiver.co_unarchiveObject(with: huge), .coderReadCorrupt, saying: limit)
            let error = #expect(throws: DecodingError.self) {
                try PropertyListDecoder().co_decode([String].self, from: huge).await()
            }
            #expect("\(error!)".contains(limit))
        }
    }

    @Test func archiveSharesItsTextAndLimitsWhatWouldBeCopied() async throws {
        try await inCoroutine { _ throws in
            let long = String(repeating: "A", count: 100_000)
            func shared(_ leaf: String, times: Int) -> Promise<Any?> {
                let root = collection("NSArray", of: repeatElement(2, count: times))
                return NSKeyedUnarchiver.co_unarchiveObject(with: archive([root, leaf], classes: ["NSArray"]))
            }
            for (leaf, times) in [("<string>\(long)</string>", 1000), ("<data>\(long)</data>", 100)] {
                let array = try #require(shared(leaf, times: times).await() as? NSArray)
                #expect(array.count == times)
            }
            expectRejection(shared("<data>\(long)</data>", times: 1000), .coderReadCorrupt, saying: "67108864 bytes")

            let urls = repeatElement(record("NSURL", ["NS.base": uid(0), "NS.relative": uid(2)]), count: 100)
            let objects = [collection("NSArray", of: 3..<103), "<string>\(long)</string>"] + urls
            expectRejection(
                NSKeyedUnarchiver.co_unarchiveObject(with: archive(objects, classes: ["NSArray", "NSURL"])),
                .coderReadCorrupt, saying: "Shared references expand")
        }
    }

    @Test(arguments: ["NSSet", "NSOrderedSet", "NSDictionary"])
    func membersThatHashAlikeAreReadUpToALimit(name: String) async throws {
        try await inCoroutine { _ throws in
            let few = try NSKeyedUnarchiver.co_unarchiveObject(with: arrays(in: name, count: 100)).await()
            #expect((few as? NSSet)?.count ?? (few as? NSOrderedSet)?.count ?? (few as? NSDictionary)?.count == 100)
            expectRejection(
                NSKeyedUnarchiver.co_unarchiveObject(with: arrays(in: name, count: 2000)), .coderReadCorrupt,
                saying: "2097152 comparisons")
        }
    }

    @Test func largeSetOfOrdinaryMembersIsRead() async throws {
        try await inCoroutine { _ throws in
            let objects = [collection("NSSet", of: 2..<5002)] + (0..<5000).map { "<string>word \($0)</string>" }
            let set = try NSKeyedUnarchiver.co_unarchiveObject(with: archive(objects, classes: ["NSSet"])).await()
            #expect((set as? NSSet)?.count == 5000)
        }
    }
}
