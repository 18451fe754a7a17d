import CoCore
import Foundation

/// Carries a response's body from its request's coroutine to a reader. Releasing it ends the transfer.
final class HTTPStream {
    typealias Head = (response: HTTPResponse, body: CoReader)

    /// Nil is the end. It holds one piece, so the transfer runs only a little ahead of the reader.
    private let pieces: Chan<Result<Data?, any Error>>
    private let worker: Coroutine?
    private var failure: (any Error)?

    private init(pieces: Chan<Result<Data?, any Error>>, worker: Coroutine?) {
        self.pieces = pieces
        self.worker = worker
    }

    deinit {
        worker?.cancel()
    }

    /// Runs `exchange` to its end on the calling coroutine, and calls `deliver` once: with the head, or with the error
    /// that came before it.
    static func serve(_ exchange: HTTPExchange, deliver: (Result<Head, any Error>) -> Void) throws {
        let pieces: Chan<Result<Data?, any Error>> = Chan(capacity: 1)
        var hasDelivered: Bool = false
        do {
            try exchange.run {
                try exchange.send { (response: HTTPResponse, transfer: CurlTransfer) in
                    hasDelivered = true
                    deliver(.success((response, reader(of: pieces))))
                    while let piece: Data = try transfer.nextPiece() { try pieces.send(.success(piece)) }
                }
            }
        } catch {
            return hasDelivered ? try pieces.send(.failure(error)) : deliver(.failure(error))
        }
        try pieces.send(.success(nil))
    }

    private static func reader(of pieces: Chan<Result<Data?, any Error>>) -> CoReader {
        CoReader(source: PieceSource(next: HTTPStream(pieces: pieces, worker: .current).next).read)
    }

    private func next() throws -> Data? {
        if let failure { throw failure }
        let piece: Result<Data?, any Error> = try withExtendedLifetime(SimulationHold()) { try pieces.receive() }
        if case .failure(let error) = piece { failure = error }
        return try piece.get()
    }
}
