/// One of the program's commands: what its help says, what it accepts and what it does.
struct Command: Sendable {
    let name: String
    /// The operands, as help shows them.
    var operands: String = ""
    var operandCount: ClosedRange<Int> = 0...0
    let summary: String
    var options: [Option] = []
    /// Runs in a coroutine. Returns false if a part failed, having said which.
    let run: @Sendable (Arguments) throws -> Bool

    static let all: [Command] = [
        .fetch, .items, .show, .markRead, .prune, .cache, .feeds, .add, .remove, .importList, .export, .parse,
    ]

    var downloads: Bool { options.contains(.jobs) }
}
