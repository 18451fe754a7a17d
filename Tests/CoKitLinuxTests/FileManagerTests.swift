import CoKitLinux
import Foundation
import TestSupport
import Testing

private let files = FileManager.default

@Suite struct FileManagerTests {
    @Test func itemsAreCreatedCopiedMovedLinkedAndRemovedByPath() async throws {
        try await inCoroutine { folder in
            try files.co_createDirectory(atPath: folder["a/b"], withIntermediateDirectories: true).await()
            #expect(try files.co_createFile(atPath: folder["a/b/f"], contents: Data("one".utf8)).await())
            try files.co_copyItem(atPath: folder["a"], toPath: folder["copy"]).await()
            #expect(try files.co_contentsEqual(atPath: folder["a"], andPath: folder["copy"]).await())
            try files.co_moveItem(atPath: folder["copy"], toPath: folder["moved"]).await()
            try files.co_linkItem(atPath: folder["moved/b/f"], toPath: folder["hard"]).await()
            #expect(try files.co_attributesOfItem(atPath: folder["hard"]).await()[.referenceCount] as? Int == 2)
            try files.co_createSymbolicLink(atPath: folder["soft"], withDestinationPath: "hard").await()
            #expect(try files.co_destinationOfSymbolicLink(atPath: folder["soft"]).await() == "hard")
            try files.co_removeItem(atPath: folder["a"]).await()
            #expect(try files.co_contentsOfDirectory(atPath: folder.path).await() == ["hard", "moved", "soft"])
            #expect(try files.co_contents(atPath: folder["soft"]).await() == Data("one".utf8))
        }
    }

    @Test func itemsAreCreatedCopiedMovedLinkedAndRemovedByURL() async throws {
        try await inCoroutine { folder in
            let options: [FileAttributeKey: Any] = [.posixPermissions: 0o700]
            try files.co_createDirectory(at: folder.file("a"), withIntermediateDirectories: false, attributes: options)
                .await()
            #expect(try folder.mode("a") == options[.posixPermissions] as? Int)
            try files.co_copyItem(at: folder.write("one", to: "a/f"), to: folder.file("copy")).await()
            try files.co_moveItem(at: folder.file("copy"), to: folder.file("100% é?")).await()
            try files.co_linkItem(at: folder.file("100% é?"), to: folder.file("hard")).await()
            try files.co_createSymbolicLink(at: folder.file("soft"), withDestinationURL: folder.file("hard")).await()
            try files.co_removeItem(at: folder.file("a")).await()
            #expect(try folder.names() == ["100% é?", "hard", "soft"])
            #expect(try folder.text("soft") == "one")
        }
    }

    @Test func questionsAboutAnItemAreAnswered() async throws {
        try await inCoroutine { folder in
            try folder.makeTree("f", "g")
            let questions = [
                files.co_fileExists, files.co_isReadableFile, files.co_isWritableFile, files.co_isDeletableFile,
                files.co_isExecutableFile, files.co_directoryExists,
            ]
            #expect(try questions.map { try $0(folder["f"]).await() } == [true, true, true, true, false, false])
            #expect(try questions.allSatisfy { try $0(folder.path).await() })
            #expect(try questions.allSatisfy { try !$0(folder["no/such"]).await() })
            #expect(try !files.co_contentsEqual(atPath: folder["f"], andPath: folder["g"]).await())
            #expect(try files.co_contents(atPath: folder["missing"]).await() == nil)
            #expect(try !files.co_createFile(atPath: folder["no/such"], contents: nil).await())
            #expect(try files.co_attributesOfFileSystem(forPath: folder.path).await()[.systemSize] as? Int ?? 0 > 0)
        }
    }

    @Test func attributesAreSetAndBadValuesRejected() async throws {
        try await inCoroutine { folder in
            let date = Date(timeIntervalSince1970: 1_000_000)
            #expect(
                try files.co_createFile(atPath: folder["f"], contents: nil, attributes: [.posixPermissions: 0o640])
                    .await())
            #expect(try folder.mode("f") == 0o640)
            try files.co_setAttributes(
                [.posixPermissions: Int16(0o604), .modificationDate: date], ofItemAtPath: folder["f"]
            ).await()
            let attributes = try files.co_attributesOfItem(atPath: folder["f"]).await()
            #expect(attributes[.modificationDate] as? Date == date)
            try files.co_setAttributes(attributes, ofItemAtPath: folder["f"]).await()
            let bad: [(FileAttributeKey, Any)] = [
                (.posixPermissions, 1 << 40), (.posixPermissions, "644"), (.ownerAccountID, -5),
                (.modificationDate, Date(timeIntervalSince1970: .nan)), (.ownerAccountName, 0),
            ]
            for (key, value) in bad {
                expectRejection(
                    files.co_setAttributes([key: value], ofItemAtPath: folder["f"]), .featureUnsupported,
                    saying: key.rawValue)
            }
            #expect(try folder.mode("f") == 0o604)
        }
    }

    @Test func failuresRejectAndChangeNothing() async throws {
        try await inCoroutine { folder in
            try folder.makeTree("d/f", "g")
            expectRejection(files.co_copyItem(atPath: folder["d/f"], toPath: folder["g"]), .fileWriteFileExists)
            expectRejection(files.co_moveItem(atPath: folder["d/f"], toPath: folder["g"]), .fileWriteFileExists)
            expectRejection(files.co_removeItem(atPath: folder["missing"]), .fileNoSuchFile)
            expectRejection(files.co_attributesOfItem(atPath: folder["missing"]), .fileReadNoSuchFile)
            expectRejection(
                files.co_copyItem(atPath: folder["d"], toPath: folder["d/in"]), .fileWriteInvalidFileName,
                saying: "inside")
            expectRejection(files.co_removeItem(atPath: folder["g\0.tmp"]), .fileReadInvalidFileName, saying: "NUL")
            expectRejection(
                files.co_removeItem(at: URL(string: "file://\(folder["g"])%00.tmp")!), .fileReadInvalidFileName)
            expectRejection(files.co_removeItem(at: URL(string: "other:\(folder["g"])")!), .fileReadUnsupportedScheme)
            #expect(try files.co_subpathsOfDirectory(atPath: folder.path).await() == ["d", "d/f", "g"])
            #expect(try folder.text("g") == "g")
        }
    }

    @Test func directoriesAreListedThroughALinkAndFilesAreNot() async throws {
        try await inCoroutine { folder in
            try folder.makeTree("d/.hidden", "d/b/c", "d/a")
            try files.createSymbolicLink(atPath: folder["link"], withDestinationPath: "d")
            let link = folder.file("link")
            let listed = try files.co_contentsOfDirectory(
                at: link, includingPropertiesForKeys: nil, options: .skipsHiddenFiles
            ).await()
            #expect(listed.map(\.path) == [folder["link/a"], folder["link/b"]])
            #expect(listed.map(\.hasDirectoryPath) == [false, true])
            #expect(try files.co_subpathsOfDirectory(atPath: link.path).await() == [".hidden", "a", "b", "b/c"])
            expectRejection(
                files.co_subpathsOfDirectory(atPath: folder["d/a"]), .fileReadUnknown, saying: "Not a directory")
            expectRejection(
                files.co_contentsOfDirectory(atPath: folder["missing"]), .fileReadNoSuchFile, saying: "missing")
        }
    }

    @Test(arguments: ["", "a", "a long shared beginning "])
    func namesAreSortedHoweverMuchTheyShare(prefix: String) async throws {
        try await inCoroutine { folder in
            var random = SeededGenerator(seed: 1)
            let parts = ["a", "b", "Z", "~", "aaaaaaa", "aaaaaaaa"]
            let names = Set(
                (0..<200).map { _ in prefix + (0...random.below(4)).map { _ in parts[random.below(6)] }.joined() })
            for name in names { try folder.write("", to: "./" + name) }
            #expect(try files.co_contentsOfDirectory(atPath: folder.path).await() == names.sorted())
            #expect(Array(files.co_enumerator(atPath: folder.path)) == names.sorted())
        }
    }

    @Test func walkIsLazyPrunableAndFollowsNoLink() async throws {
        try await inCoroutine { folder in
            try folder.makeTree("a/1", "b/skipped", "c/1")
            try files.createSymbolicLink(atPath: folder["a/loop"], withDestinationPath: "..")
            let walk = files.co_enumerator(atPath: folder.path) { $0 != "b" }
            #expect(try walk.take(5) == ["a", "a/1", "a/loop", "b", "c"])
            try folder.makeTree("c/late")
            #expect(try walk.all() == ["c/1", "c/late"])
        }
    }

    @Test func walkByURLHonoursItsOptions() async throws {
        try await inCoroutine { folder in
            try folder.makeTree(".git/x", "a/1", "~")
            func walk(_ options: FileManager.DirectoryEnumerationOptions) throws -> [URL] {
                try files.co_enumerator(at: folder.url, includingPropertiesForKeys: nil, options: options).all()
            }
            #expect(try walk([]).map(\.lastPathComponent) == [".git", "x", "a", "1", "~"])
            #expect(try walk(.skipsSubdirectoryDescendants).map(\.lastPathComponent) == [".git", "a", "~"])
            #expect(
                try walk([.skipsHiddenFiles, .includesDirectoriesPostOrder]).map(\.lastPathComponent) == [
                    "a", "1", "a", "~",
                ])
            let relative = try walk([.skipsHiddenFiles, .producesRelativePathURLs])
            #expect(relative[1].relativePath == "a/1")
            #expect(relative.map(\.standardizedFileURL.path) == [folder["a"], folder["a/1"], folder["~"]])
        }
    }

    @Test func directoryThatCannotBeListedThrowsUnlessTheHandlerSkipsIt() async throws {
        try await inCoroutine { folder in
            try folder.makeTree("a/1", "b")
            var skipped: [String] = []
            let strict = files.co_enumerator(at: folder.url, includingPropertiesForKeys: nil)
            let lenient = files.co_enumerator(at: folder.url, includingPropertiesForKeys: nil) { url, _ in
                skipped.append(url.lastPathComponent)
                return true
            }
            _ = try (strict.next(), lenient.next())
            try files.removeItem(atPath: folder["a"])
            expectFailure(.fileReadNoSuchFile) { _ = try strict.next() }
            #expect(try lenient.all().map(\.lastPathComponent) == ["b"])
            #expect(skipped == ["a"])
        }
    }
}
