import CoKitLinux
import Foundation
import TestSupport
import Testing

final class ArchivedNote: NSObject, NSSecureCoding {
    static var supportsSecureCoding: Bool { true }
    var title = "title"
    var stars = 0
    var weight = 0.0
    var isRead = false
    var date: Date?
    var next: ArchivedNote?

    override init() {}

    init?(coder: NSCoder) {
        guard let title = coder.decodeObject(of: NSString.self, forKey: "$title") else { return nil }
        self.title = String(title.description)
        stars = coder.decodeInteger(forKey: "stars")
        weight = coder.decodeDouble(forKey: "weight")
        isRead = coder.decodeBool(forKey: "isRead")
        date = coder.decodeObject(of: [NSDate.self], forKey: "date") as? Date
        next = coder.decodeObject(of: ArchivedNote.self, forKey: "next")
    }

    func encode(with coder: NSCoder) {
        coder.encode(title, forKey: "$title")
        coder.encode(stars, forKey: "stars")
        coder.encode(weight, forKey: "weight")
        coder.encode(isRead, forKey: "isRead")
        coder.encode(date, forKey: "date")
        coder.encode(next, forKey: "next")
    }
}

/// Not secure, and uses the unkeyed calls.
final class ArchivedBox: NSObject, NSCoding {
    let content: Any?
    init(_ content: Any?) { self.content = content }
    init?(coder: NSCoder) { content = coder.decodeObject() }
    func encode(with coder: NSCoder) { coder.encode(content) }
}

private func archive(_ root: Any, secure: Bool = true) -> Promise<Data> {
    NSKeyedArchiver.co_archivedData(withRootObject: root, requiringSecureCoding: secure)
}

private func everySupportedKind() -> [String: Any] {
    [
        "plain": ["text", 1, 2.5, Data([1]), NSNull()] as [Any], "date": Date(timeIntervalSince1970: 5),
        "url": URL(string: "b?c", relativeTo: URL(string: "other:/a/"))!, "set": Set([1, 2]),
        "id": UUID(uuidString: "01234567-89AB-CDEF-0123-456789ABCDEF")!, "ordered": NSOrderedSet(array: [2, 1]),
        "locale": Locale(identifier: "fr"), "zone": TimeZone(secondsFromGMT: 0)!,
    ]
}

@Suite struct KeyedArchiveTests {
    @Test func objectsComeBackWithTheirFieldsAndIdentity() async throws {
        try await inCoroutine { _ throws in
            let note = ArchivedNote()
            (note.title, note.stars, note.weight, note.isRead) = ("é", -3, 0.5, true)
            (note.date, note.next) = (Date(timeIntervalSince1970: 9), ArchivedNote())
            let copy = try #require(
                try NSKeyedUnarchiver.co_unarchivedObject(ofClass: ArchivedNote.self, from: archive(note).await())
                    .await())
            #expect((copy.title, copy.stars, copy.weight, copy.isRead, copy.date) == ("é", -3, 0.5, true, note.date))
            #expect(copy.next?.title == "title" && copy.next?.next == nil)
            let pair = try NSKeyedUnarchiver.co_unarchivedObject(
                ofClasses: [NSArray.self, ArchivedNote.self], from: archive([note, note]).await())
            let notes = try #require(try pair.await() as? [ArchivedNote])
            #expect(notes.count == 2 && notes[0] === notes[1])
        }
    }

    @Test func archivesAreInterchangeableWithFoundations() async throws {
        try await inCoroutine { _ throws in
            let ours = try archive(everySupportedKind()).await()
            let theirs = try NSKeyedArchiver.archivedData(
                withRootObject: everySupportedKind(), requiringSecureCoding: true)
            let readByUs = try #require(
                try NSKeyedUnarchiver.co_unarchivedObject(ofClasses: [NSObject.self], from: theirs).await()
                    as? NSDictionary)
            let readByThem = try #require(
                try NSKeyedUnarchiver.unarchivedObject(ofClasses: [NSObject.self], from: ours) as? NSDictionary)
            #expect(readByUs == readByThem)
            #expect(readByUs.count == 8 && readByUs["set"] as? Set<Int> == [1, 2])
        }
    }

    /// Apple's archiver writes mutable strings and data as records, which the one on Linux never does.
    @Test func recordsOfStringsAndDataAreRead() async throws {
        @Sendable func read(_ className: String, _ field: String) -> Promise<Any?> {
            let reference = { (number: Int) in "<dict><key>CF$UID</key><integer>\(number)</integer></dict>" }
            let xml = """
                <plist><dict><key>$archiver</key><string>NSKeyedArchiver</string>
                <key>$top</key><dict><key>root</key>\(reference(1))</dict>
                <key>$objects</key><array><string>$null</string><dict><key>$class</key>\(reference(2))\(field)</dict>
                <dict><key>$classname</key><string>\(className)</string></dict></array></dict></plist>
                """
            return NSKeyedUnarchiver.co_unarchiveObject(with: Data(xml.utf8))
        }
        try await withWatchdog {
            try co_run { () throws in
                #expect(try read("NSMutableString", "<key>NS.string</key><string>a</string>").await() as? String == "a")
                #expect(try read("NSMutableData", "<key>NS.data</key><data>AQ==</data>").await() as? Data == Data([1]))
                let malformed = [
                    "NSMutableString", "NSData", "NSArray", "NSDictionary", "NSSet", "NSURL", "NSUUID", "NSLocale",
                    "NSTimeZone", "NSValue", "No.Such", "",
                ]
                for className in malformed { expectRejection(read(className, ""), .coderReadCorrupt) }
            }
        }
    }

    @Test func fileHoldsAClassWithoutSecureCoding() async throws {
        try await inCoroutine { folder in
            try NSKeyedArchiver.co_archiveRootObject(ArchivedBox(["a"]), toFile: folder["f"]).await()
            let box = try NSKeyedUnarchiver.co_unarchiveObject(withFile: folder["f"]).await() as? ArchivedBox
            #expect(box?.content as? [String] == ["a"])
            let data = try Data(contentsOf: folder.file("f"))
            expectRejection(
                NSKeyedUnarchiver.co_unarchivedObject(ofClass: ArchivedBox.self, from: data), .coderReadCorrupt,
                saying: "secure")
        }
    }

    @Test func whatCannotBeArchivedIsRejected() async throws {
        struct Point {}
        final class Local: NSObject, NSCoding {
            override init() {}
            init?(coder: NSCoder) {}
            func encode(with coder: NSCoder) {}
        }
        try await inCoroutine { _ throws in
            let values: [(Any, String)] = [
                (Point(), "Point"), (["k": NSObject()], "NSCoding"), (ArchivedBox(Point()), "Point"),
                (Local(), "nested"),
                ([Decimal(1)], "not supported"), ([(1, 2)], "NSCoding"), ([1, 2].dropFirst(), "NSCoding"),
                (NSCountedSet(), "not supported"), (ArchivedBox(NSDecimalNumber(value: 1)), "not supported"),
                (ArchivedBox(nestedArrays(600)), "512"), (NSError(domain: "d", code: 1), "not supported"),
                (["$null"], "nil"),
                ((0..<2_000).reduce(ArchivedBox(nil)) { inner, _ in ArchivedBox(inner) }, "512"),
            ]
            for (value, words) in values {
                expectRejection(archive(value, secure: false), .coderInvalidValue, saying: words)
            }
            expectRejection(archive(ArchivedBox(nil)), .coderInvalidValue, saying: "secure")
            let cyclic = ArchivedNote()
            cyclic.next = cyclic
            defer { cyclic.next = nil }
            expectRejection(archive(cyclic), .coderReadCorrupt, saying: "contains itself")
        }
    }

    @Test func wrongClassesAndGarbageAreRejected() async throws {
        try await inCoroutine { _ throws in
            for root in [Date(), "text", ["k": Date()]] as [Any] {
                let read = NSKeyedUnarchiver.co_unarchivedObject(
                    ofClass: NSDictionary.self, from: try archive(root).await())
                expectRejection(read, .coderReadCorrupt, saying: "is allowed")
            }
            for garbage in [Data(), Data("garbage".utf8), try PropertyListEncoder().encode(["$archiver": "x"])] {
                expectRejection(
                    NSKeyedUnarchiver.co_unarchiveObject(with: garbage), .coderReadCorrupt,
                    saying: "not a keyed archive")
            }
        }
    }

    @Test func damagedArchivesAreReadOrRejected() async throws {
        try await inCoroutine { _ throws in
            let sound = try archive([everySupportedKind(), ArchivedNote()] as [Any]).await()
            var random = SeededGenerator(seed: 2)
            let outcomes = (0..<mutationRounds).map { _ in
                (try? NSKeyedUnarchiver.co_unarchiveObject(with: sound.mutated(using: &random)).await()) != nil
            }
            #expect(Set(outcomes) == [true, false])
        }
    }
}
