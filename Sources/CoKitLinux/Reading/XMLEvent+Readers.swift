import Foundation

extension XMLEvent {
    /// The events of a document that comes from a socket, a process or an HTTP body, parsed as its bytes arrive. Errors
    /// are as for `co_parse(_:)`, and those of the reader.
    ///
    /// Call `next()` in a coroutine. The wait for bytes holds no thread. Cancelling or releasing the generator stops the
    /// parsing and lets go of the reader.
    public static func co_parse(from reader: CoReader) -> Generator<XMLEvent> {
        // The consumer sets it and then waits for the parser, which takes it, so the two never overlap.
        var piece: Data?
        return .reading(
            awaitInput: { piece = try reader.read() }, from: { try XMLEventSource(url: nil) { piece.take() } })
    }
}
