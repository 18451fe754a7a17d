extension CoChannel {
    /// What a channel does with an element that no receiver is waiting for.
    public enum BufferType: Equatable, Sendable {
        /// The sender waits for a receiver.
        case none
        /// It keeps up to `capacity` elements, and then the sender waits. Zero or less is ``none``.
        case buffered(capacity: Int)
        /// It keeps every element.
        case unlimited
        /// It keeps the newest element only.
        case conflated

        init(_ capacity: Int?) {
            self =
                switch capacity {
                case nil: .conflated
                case 0?: .none
                case Int.max?: .unlimited
                case let capacity?: .buffered(capacity: capacity)
                }
        }

        /// Nil if it is conflated.
        var capacity: Int? {
            switch self {
            case .none: 0
            case .buffered(let capacity): max(capacity, 0)
            case .unlimited: Int.max
            case .conflated: nil
            }
        }
    }
}
