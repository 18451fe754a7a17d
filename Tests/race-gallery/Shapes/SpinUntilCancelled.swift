/// Correct: a Task polls for cancellation with no await.
enum SpinUntilCancelled {
    static func run() async throws {
        let spinner = Task { while !Task.isCancelled {} }
        await Task.yield()
        spinner.cancel()
        await spinner.value
    }
}
