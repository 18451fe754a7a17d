import CoKitLinux
import Foundation
import TestSupport
import Testing

extension TemporaryFolder {
    /// A suite named by an absolute path is stored there, not in the user's home.
    fileprivate func defaults() throws -> UserDefaults { try #require(UserDefaults(suiteName: self["suite"])) }

    fileprivate func savedDefaults() throws -> [String: Any]? {
        try PropertyListSerialization.propertyList(from: Data(contentsOf: file("suite.plist")), format: nil)
            as? [String: Any]
    }
}

@Suite struct UserDefaultsTests {
    @Test func readsSeeTheWritesAskedForBeforeThem() async throws {
        try await inCoroutine { folder in
            let defaults = try folder.defaults()
            let values: [String: Any] = [
                "n": 7, "x": 1.5, "b": true, "s": "é<\u{1}", "d": Data([1]), "a": ["p"], "m": ["k": 1],
            ]
            for (key, value) in values { defaults.co_set(value, forKey: key) }
            #expect(try defaults.co_integer(forKey: "n").await() == 7)
            #expect(try (defaults.co_double(forKey: "x").await(), defaults.co_float(forKey: "x").await()) == (1.5, 1.5))
            #expect(try defaults.co_bool(forKey: "b").await())
            #expect(try defaults.co_string(forKey: "s").await() == "é<\u{1}")
            #expect(try defaults.co_data(forKey: "d").await() == Data([1]))
            #expect(try defaults.co_stringArray(forKey: "a").await() == ["p"])
            #expect(try defaults.co_array(forKey: "a").await()?.count == 1)
            #expect(try defaults.co_dictionary(forKey: "m").await()?["k"] as? Int == 1)
            defaults.co_removeObject(forKey: "n")
            #expect(try defaults.co_object(forKey: "n").await() == nil)
        }
    }

    @Test func changeIsOnDiskOnceItsPromiseIsFulfilled() async throws {
        try await inCoroutine { folder in
            let defaults = try folder.defaults()
            try defaults.co_set(1, forKey: "a").await()
            try defaults.co_set(2, forKey: "b").await()
            try defaults.co_set(nil, forKey: "a").await()
            #expect(try folder.savedDefaults() as? [String: Int] == ["b": 2])
            defaults.set(3, forKey: "c")
            #expect(try defaults.co_synchronize().await())
            #expect(try folder.savedDefaults() as? [String: Int] == ["b": 2, "c": 3])
        }
    }

    /// In a child, because Foundation saves all suites together and this one would fail the others' saves.
    @Test func changeThatCannotBeSavedRejects() async {
        await #expect(processExitsWith: .success) {
            try await inCoroutine { folder in
                try folder.makeTree("file")
                let defaults = try #require(UserDefaults(suiteName: folder["file/suite"]))
                expectRejection(defaults.co_set(1, forKey: "a"), .fileWriteUnknown, saying: "could not be saved")
            }
        }
    }

    @Test func URLsComeBackWhole() async throws {
        try await inCoroutine { folder in
            let defaults = try folder.defaults()
            for url in [URL(string: "https://example.invalid/a?b")!, folder.file("a: b")] {
                try defaults.co_set(url, forKey: "url").await()
                #expect(try defaults.co_url(forKey: "url").await() == url)
            }
        }
    }

    @Test func unsupportedValuesAreRejectedAndTheOldOneKept() async throws {
        struct Point {}
        try await inCoroutine { folder in
            let defaults = try folder.defaults()
            try defaults.co_set("kept", forKey: "k").await()
            for value in [
                Point(), [folder.url], [1: 2], NSNull(), Date(timeIntervalSince1970: .infinity), nestedArrays(512),
            ] as [Any] {
                expectRejection(defaults.co_set(value, forKey: "k"), .propertyListWriteStream)
            }
            #expect(try folder.savedDefaults() as? [String: String] == ["k": "kept"])
        }
    }
}
