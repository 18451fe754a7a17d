import CoKitLinux
import Foundation
import TestSupport
import Testing

private let files = FileManager.default

private func device(of path: String) -> Int? {
    (try? files.attributesOfItem(atPath: path))?[.systemNumber] as? Int
}

@Suite struct ReplacementTests {
    @Test func replacingKeepsTheModeAndFollowsALink() async throws {
        try await inCoroutine { folder in
            try folder.makeTree("old", "new", "newer")
            chmod(folder["old"], 0o600)
            chmod(folder["newer"], 0o755)
            try files.createSymbolicLink(atPath: folder["link"], withDestinationPath: "old")
            #expect(
                try files.co_replaceItemAt(folder.file("link"), withItemAt: folder.file("new")).await()
                    == folder.file("link"))
            #expect(try (folder.text("old"), folder.mode("old")) == ("new", 0o600))
            _ = try files.co_replaceItemAt(
                folder.file("old"), withItemAt: folder.file("newer"), options: .usingNewMetadataOnly
            ).await()
            #expect(try (folder.text("link"), folder.mode("old")) == ("newer", 0o755))
            _ = try files.co_replaceItemAt(folder.file("absent"), withItemAt: folder.file("old")).await()
            #expect(try folder.names() == ["absent", "link"])
        }
    }

    @Test(arguments: ["", "/inner"]) func backupIsKeptOnlyOnRequest(suffix: String) async throws {
        try await inCoroutine { folder in
            try folder.makeTree("0" + suffix, "1" + suffix, "2" + suffix, "3" + suffix)
            func replace(with name: String, _ options: FileManager.ItemReplacementOptions) throws {
                _ = try files.co_replaceItemAt(
                    folder.file("0"), withItemAt: folder.file(name), backupItemName: "bak", options: options
                ).await()
            }
            try replace(with: "1", [])
            #expect(try folder.names() == ["0", "2", "3"])
            try replace(with: "2", .withoutDeletingBackupItem)
            try replace(with: "3", .withoutDeletingBackupItem)
            #expect(try folder.names() == ["0", "bak"])
            #expect(try (folder.text("0" + suffix), folder.text("bak" + suffix)) == ("3" + suffix, "2" + suffix))
        }
    }

    @Test func replacementThatWouldLoseContentIsRejected() async throws {
        try await inCoroutine { folder in
            try folder.makeTree("d/sub/f", "old", "new")
            try files.createSymbolicLink(atPath: folder["link"], withDestinationPath: "old")
            let before = try files.co_subpathsOfDirectory(atPath: folder.path).await()
            let cases: [(String, String, String?, CocoaError.Code)] = [
                ("old", "missing", nil, .fileNoSuchFile), ("no/such", "new", nil, .fileNoSuchFile),
                ("old", "old", nil, .fileWriteUnknown), ("old", "link", nil, .fileWriteUnknown),
                ("d", "new", nil, .fileWriteUnknown), ("old", "d", nil, .fileWriteUnknown),
                ("d", "d/sub", nil, .fileWriteUnknown), ("d/sub", "d", nil, .fileWriteUnknown),
                ("old", "new", "new", .fileWriteFileExists), ("old", "new", "old", .fileWriteFileExists),
                ("old", "d/sub/f", "d", .fileWriteFileExists), ("old", "new", "d/x", .fileWriteInvalidFileName),
            ]
            for (original, new, backup, code) in cases {
                let replaced = files.co_replaceItemAt(
                    folder.file(original), withItemAt: folder.file(new), backupItemName: backup,
                    options: .withoutDeletingBackupItem)
                expectRejection(replaced, code)
            }
            #expect(try files.co_subpathsOfDirectory(atPath: folder.path).await() == before)
            #expect(try ["old", "new", "d/sub/f"].allSatisfy { try folder.text($0) == $0 })
        }
    }

    @Test(
        .enabled(
            if: files.isWritableFile(atPath: "/dev/shm") && device(of: "/dev/shm") != device(of: NSTemporaryDirectory())
        ))
    func replacementMayComeFromAnotherFileSystem() async throws {
        try await inCoroutine { folder in
            let new = URL(fileURLWithPath: "/dev/shm/cokit-test-\(UUID().uuidString)")
            defer { try? files.removeItem(at: new) }
            try Data("new".utf8).write(to: new)
            try folder.makeTree("old")
            chmod(folder["old"], 0o640)
            _ = try files.co_replaceItemAt(folder.file("old"), withItemAt: new).await()
            #expect(try (folder.text("old"), folder.mode("old"), folder.names()) == ("new", 0o640, ["old"]))
            #expect(!files.fileExists(atPath: new.path))
        }
    }

    @Test func everyAtomicWriteKeepsTheModeAndFollowsLinks() async throws {
        try await inCoroutine { folder in
            try folder.makeTree("d/secret")
            chmod(folder["d/secret"], 0o640)
            try files.createSymbolicLink(atPath: folder["d/near"], withDestinationPath: "secret")
            try files.createSymbolicLink(atPath: folder["far"], withDestinationPath: "d/near")
            try Data("1".utf8).co_write(to: folder.file("far"), options: .atomic).await()
            #expect(try (folder.text("d/secret"), folder.mode("d/secret")) == ("1", 0o640))
            try "2".co_write(toFile: folder["far"], atomically: true, encoding: .utf8).await()
            #expect(try (folder.text("d/secret"), folder.mode("d/secret")) == ("2", 0o640))
            #expect(try files.co_createFile(atPath: folder["far"], contents: Data("3".utf8)).await())
            #expect(try (folder.text("d/secret"), folder.mode("d/secret")) == ("3", 0o640))
            #expect(
                try files.co_subpathsOfDirectory(atPath: folder.path).await() == ["d", "d/near", "d/secret", "far"])
        }
    }

    @Test func atomicWriteCreatesWhatAPlainOneWould() async throws {
        try await inCoroutine { folder in
            let longName = String(repeating: "n", count: 255)
            try files.createSymbolicLink(atPath: folder["dangling"], withDestinationPath: longName)
            try Data("x".utf8).co_write(to: folder.file("dangling"), options: .atomic).await()
            try Data("x".utf8).co_write(to: folder.file("plain")).await()
            #expect(try (folder.text(longName), folder.mode(longName)) == ("x", folder.mode("plain")))
            try files.createSymbolicLink(atPath: folder["loop"], withDestinationPath: "loop")
            expectRejection(
                Data().co_write(to: folder.file("loop"), options: .atomic), .fileWriteUnknown, saying: "symbolic links")
        }
    }

    @Test func readerNeverSeesPartOfAnAtomicWrite() async throws {
        try await inCoroutine { folder in
            let versions = [Data(repeating: 1, count: 300_000), Data(repeating: 2, count: 200_000)]
            let url = try folder.write(versions[0], to: "f")
            let writes = Promise.all((0..<20).map { versions[$0 % 2].co_write(to: url, options: .atomic) })
            repeat {
                #expect(versions.contains(try Data.co_contents(of: url).await()))
            } while writes.isPending
            _ = try writes.await()
        }
    }

    /// The limit on file size stands in for a full disk. It binds a whole process, hence the child.
    @Test func atomicWriteThatFailsMidwayLeavesTheOldContent() async {
        await #expect(processExitsWith: .success) {
            try await inCoroutine { folder in
                let url = try folder.write("old", to: "f")
                var limit = rlimit(rlim_cur: 1 << 20, rlim_max: 1 << 20)
                signal(SIGXFSZ, SIG_IGN)
                try #require(setrlimit(__rlimit_resource_t(RLIMIT_FSIZE.rawValue), &limit) == 0)
                expectRejection(
                    Data(count: 2 << 20).co_write(to: url, options: .atomic), .fileWriteUnknown, saying: url.path)
                #expect(try (folder.text("f"), folder.names()) == ("old", ["f"]))
            }
        }
    }
}
