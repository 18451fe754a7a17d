import CoCore

/// Keeps a child alive. Both readers of a ``CoProcess`` hold it, and nothing that runs in the background does.
final class ChildLease {
    private let child: Child
    private let outputs: [ChildPipe]

    init(_ child: Child, outputs: [ChildPipe]) {
        (self.child, self.outputs) = (child, outputs)
    }

    /// The pipes stay open during the grace period, or a word of farewell would end the child's clean-up with SIGPIPE.
    deinit {
        let closePipes: @Sendable () -> Void = { [outputs] in
            for pipe: ChildPipe in outputs { pipe.close() }
        }
        if child.hasEnded { closePipes() } else { Termination.begin(child).whenComplete(closePipes) }
    }
}

/// What the reader of a child's output holds. The reader of its errors may outlive that one, and the child goes on.
final class OutputLease {
    private let pipe: ChildPipe?
    private let lease: ChildLease
    /// Reads never overlap: the reader sees to that.
    private var hasReachedEnd: Bool = false

    init(_ pipe: ChildPipe?, of lease: ChildLease) {
        (self.pipe, self.lease) = (pipe, lease)
    }

    deinit {
        if !hasReachedEnd { pipe?.discardTheRest() }
    }

    func read(into room: UnsafeMutableRawBufferPointer) throws -> Int {
        let count: Int = try pipe?.read(into: room) ?? 0
        hasReachedEnd = count == 0
        return count
    }
}
