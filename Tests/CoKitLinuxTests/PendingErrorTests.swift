import CoKitLinux
import Foundation
import FoundationNetworking
import TestSupport
import Testing

private struct Broken: Error {}

/// Calls `save` after a loop that its source's error has cut short. Each promise must have failed with that at once.
private func afterABrokenLoop(_ save: () -> [(any Error)?]) throws {
    let numbers = co_sequence(Int.self) { yield in
        try yield(1)
        throw Broken()
    }
    #expect(Array(numbers) == [1])
    for (index, error) in save().enumerated() { #expect(error is Broken, "wrapper \(index)") }
    #expect(throws: Broken.self) { try co_checkCancellation() }
}

@Suite struct PendingErrorTests {
    @Test(arguments: [Place.run, .balanced]) func nothingIsSaved(place: Place) async throws {
        try await place.run { folder in
            let (old, new) = (try folder.write("whole", to: "old"), folder.file("new"))
            let (files, part) = (FileManager.default, Data("part".utf8))
            let defaults = UserDefaults(suiteName: "cokit-test-\(UUID())")!
            try afterABrokenLoop {
                [
                    part.co_write(to: old).error, part.co_write(toFile: old.path, options: .atomic).error,
                    "part".co_write(to: old, atomically: false, encoding: .utf8).error,
                    files.co_createFile(atPath: new.path, contents: part).error,
                    files.co_createDirectory(at: new, withIntermediateDirectories: false).error,
                    files.co_copyItem(at: old, to: new).error, files.co_moveItem(at: old, to: new).error,
                    files.co_linkItem(at: old, to: new).error, files.co_removeItem(at: old).error,
                    files.co_createSymbolicLink(at: new, withDestinationURL: old).error,
                    files.co_replaceItemAt(new, withItemAt: old).error,
                    files.co_setAttributes([.posixPermissions: 0], ofItemAtPath: old.path).error,
                    NSKeyedArchiver.co_archiveRootObject("part", toFile: old.path).error,
                    defaults.co_set("part", forKey: "key").error, defaults.co_removeObject(forKey: "key").error,
                    defaults.co_synchronize().error,
                ]
            }
            // Each takes its turn behind whatever was started.
            try Data().co_write(to: new, options: .withoutOverwriting).await()
            try files.co_moveItem(at: old, to: folder.file("kept")).await()
            #expect(try folder.text("kept") == "whole" && defaults.co_string(forKey: "key").await() == nil)
        }
    }

    private final class Delegate: NSObject, URLSessionDelegate {}

    @Test func nothingIsSent() async throws {
        try await inCoroutine { folder in
            let listener = try TCPListener(host: "127.0.0.1", port: 0)
            let (client, url) = (HTTPClient(), URL(string: "http://\(listener.address)/")!)
            let post = HTTPRequest(url, method: "POST", body: Data("part".utf8))
            let delegating = URLSession(configuration: .ephemeral, delegate: Delegate(), delegateQueue: nil)
            try afterABrokenLoop {
                [
                    client.co_send(post).error, client.co_get(url).error, client.co_stream(post).error,
                    client.co_download(post, to: folder.file("a")).response.error,
                    client.co_resumableDownload(post, to: folder.file("b")).response.error,
                    delegating.co_data(from: url).error, URLSession.shared.co_data(from: url).error,
                ]
            }
            #expect(throws: CoError.timedOut) { try co_timeout(.milliseconds(20)) { try listener.accept() } }
            #expect(try folder.names() == [])
        }
    }

    @Test func shieldedWriteIsSaved() async throws {
        try await inCoroutine { folder in
            try afterABrokenLoop {
                try? co_shield { try Data("log".utf8).co_write(to: folder.file("log")).await() }
                return []
            }
            #expect(try folder.text("log") == "log")
        }
    }
}
