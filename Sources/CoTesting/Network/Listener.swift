import CoCore

/// A port that is listened on, and the connections that have yet to be accepted.
final class Listener: SimulatedListener, @unchecked Sendable {  // See Network.
    let address: SimulatedAddress

    private let network: Network
    private var backlog: [Stream] = []
    private var isClosed: Bool = false
    private let changed: Signal = Signal("a connection to accept")

    init(at address: SimulatedAddress, on network: Network) {
        (self.address, self.network) = (address, network)
    }

    deinit {
        close()
    }

    func offer(_ stream: Stream) {
        backlog.append(stream)
        changed.raise()
    }

    func accept() throws -> any SimulatedStream {
        try network.checkCurrent()
        try Signal.giveWay()
        while !isClosed {
            if !backlog.isEmpty { return backlog.removeFirst() }
            try changed.wait()
        }
        throw CoError.closed
    }

    func close() {
        guard network.isCurrent, !isClosed else { return }
        isClosed = true
        network.stopListening(at: address)
        for stream: Stream in backlog { stream.close(abruptly: true) }
        backlog = []
        changed.raise()
    }
}
