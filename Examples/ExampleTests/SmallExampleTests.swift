import Testing

private func lines(printedBy example: String) async throws -> [String] {
    let outcome = try await runProcess(builtExecutable(example))
    #expect(outcome.status == 0)
    #expect(outcome.stderr == "")
    return outcome.stdout.split(separator: "\n").map(String.init)
}

@Suite struct SmallExampleTests {
    @Test func startingAgainCancelsAndResetsTheSteps() async throws {
        let expected = [
            "start", "done: 1", "start again", "cancelled",
            "done: 1", "done: 1, 2a+2b+2c", "done: 1, 2a+2b+2c, 3", "done: 1, 2a+2b+2c, 3, 4", "finished",
        ]
        #expect(try await lines(printedBy: "ordered-steps") == expected)
    }

    @Test func operationsKeepTheirOrderAcrossCallbacks() async throws {
        let expected = ["first-sync", "first-async", "second-sync", "second-async"]
        #expect(try await lines(printedBy: "operations-in-order") == expected)
    }

    @Test func generatorMakesOnlyTheMessagesShown() async throws {
        let expected = (1...3).flatMap { ["made message \($0)", "showing message \($0)"] } + ["the screen is full"]
        #expect(try await lines(printedBy: "message-generator") == expected)
    }

    @Test func counterLosesNoIncrement() async throws {
        let expected = ["4 threads each count to 10000", "the counter reads 40000"]
        #expect(try await lines(printedBy: "counter-actor") == expected)
    }

    @Test func treeWalkIsASequenceAndACCallbackAwaits() async throws {
        let expected = [
            "in order: [1, 2, 3, 4, 5, 6, 7]", "first squares: [1, 4, 9, 16]",
            "another coroutine runs while qsort waits", "items by price: [1, 3, 0, 2]",
        ]
        #expect(try await lines(printedBy: "beyond-async-await") == expected)
    }

    @Test func asyncCodeDrivesAndCancelsACParserThatWaitsForTheNetwork() async throws {
        let expected = [
            "the main actor is free while the parser waits", #"["High tide", "Fog in the harbour"]"#,
            "cancelled in the middle of a feed",
        ]
        #expect(try await lines(printedBy: "async-parser") == expected)
    }
}
