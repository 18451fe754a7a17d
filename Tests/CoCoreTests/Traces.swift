import CoCore
import Foundation
import TestSupport
import Testing

private struct Event: Decodable {
    struct Arguments: Decodable {
        let then: String?
        let virtual_us: Double?
    }

    let ph: String
    let name: String?
    let tid: Int
    let id: Int?
    let args: Arguments?
}

private func events(in file: URL) throws -> [Event] {
    struct Trace: Decodable { let traceEvents: [Event] }
    return try JSONDecoder().decode(Trace.self, from: Data(contentsOf: file)).traceEvents
}

/// The ends of the slices with that name.
private func runs(of name: String, in file: URL) throws -> [Event] {
    try events(in: file).filter { "XE".contains($0.ph) && $0.name == name }
}

private func withFolder(_ body: (TemporaryFolder) throws -> Void) throws {
    let folder = try TemporaryFolder()
    defer { folder.remove() }
    try body(folder)
}

extension Contract {
    /// Tests/Diagnostics/inside checks the format, and the variables.
    @Suite struct Traces {
        @Test func traceHasEachRunWithItsReasonAndTheArrowsBetweenThem() async {
            await everywhere {
                try withFolder { folder in
                    let file = folder.file("trace.json")
                    let value = try Coroutine.trace(to: file.path) {
                        let channel = Chan<Int>()
                        let reader = co_async(name: "the \"reader\"\n") { try channel.receive() }
                        while !Coroutine.snapshot().contains(where: {
                            $0.waitsOn == "a channel receive" && $0.name?.hasPrefix("the") == true
                        }) {
                            try co_pause()
                        }
                        try channel.send(7)
                        return try reader.await()
                    }
                    checkEqual(value, 7)
                    let story = try runs(of: "the \"reader\"\n", in: file).compactMap { $0.args?.then }
                    // A pool's monitor may ask a slow coroutine to yield at any suspending call.
                    checkEqual(story.count { $0 != "yields" }, 2, "\(story)")
                    check(story.contains("waits on a channel receive"), "\(story)")
                    let all = try events(in: file)
                    let (starts, ends) = (all.filter { $0.ph == "s" }, all.filter { $0.ph == "f" })
                    check(Set(starts.map(\.id)).intersection(ends.map(\.id)).count >= 2, "no arrows")
                    checkEqual(all.count { $0.ph == "B" }, all.count { $0.ph == "E" })
                }
            }
        }

        @Test func overlappingTracesEachHoldTheirOwnTime() async {
            await on([.run]) {
                try withFolder { folder in
                    let (outer, inner) = (folder.file("outer"), folder.file("inner"))
                    try co_launch(name: "before") {}.join()
                    try Coroutine.trace(to: outer.path) {
                        try co_launch(name: "early") {}.join()
                        try Coroutine.trace(to: inner.path) { try co_launch(name: "middle") {}.join() }
                        let refusal = checkThrows(CoError.misuse) { try Coroutine.trace(to: outer.path) {} }
                        checkContains(refusal, "another trace")
                        try co_launch(name: "late") {}.join()
                    }
                    let names = ["before", "early", "middle", "late"]
                    checkEqual(try names.map { try runs(of: $0, in: outer).count }, [0, 1, 1, 1])
                    checkEqual(try names.map { try runs(of: $0, in: inner).count }, [0, 0, 1, 0])
                }
            }
        }

        @Test func fileIsFreeAfterItsTraceThoughACopyIsOpen() async {
            await on([.run]) {
                try withFolder { folder in
                    let path = folder.file("trace").path
                    let copies = try Coroutine.trace(to: path) { try folder.copyDescriptors(on: "trace") }
                    try Coroutine.trace(to: path) {}
                    checkEqual(copies.count, 1)
                }
            }
        }

        @Test func traceIsCompleteWhenItsBodyThrows() async {
            await outside {
                try withFolder { folder in
                    let file = try folder.write(String(repeating: "old", count: 100_000), to: "trace.json")
                    checkThrows(Boom()) {
                        try Coroutine.trace(to: file.path) {
                            try co_simulate {
                                try co_delay(.seconds(2))
                                try co_launch(name: "simulated") {}.join()
                                throw Boom()
                            }
                        }
                    }
                    checkEqual(try runs(of: "simulated", in: file).map { $0.args?.virtual_us }, [2_000_000])
                }
            }
        }

        @Test func traceThatCannotBeCreatedSaysWhyAndRunsNothing() async {
            await outside {
                let refusal = checkThrows(CoError.misuse) { try Coroutine.trace(to: "/absent/trace") { fail("ran") } }
                checkContains(refusal, "/absent/trace", "No such file")
            }
        }

        @Test func tasksOnAPoolShareTheTrackOfItsCoroutines() async {
            await on([.run]) {
                try withFolder { folder in
                    let (file, pool, done) = (folder.file("trace.json"), CoPool(threads: 1), Promise<Void>())
                    try Coroutine.trace(to: file.path) {
                        Task.detached(executorPreference: pool) { done.fulfill(()) }
                        try co_launch(on: pool, name: "neighbour") { try done.await() }.join()
                    }
                    let tasks = try events(in: file).filter { $0.name?.wholeMatch(of: /Task \d+/) != nil }
                    let thread = try runs(of: "neighbour", in: file).first?.tid
                    check(tasks.contains { $0.tid == thread }, "\(tasks)")
                }
            }
        }
    }
}
