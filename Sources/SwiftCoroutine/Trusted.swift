/// Vouches for a client's callback. SwiftCoroutine's API predates `Sendable`, and leaves data races to its clients.
func trusted(_ callback: @escaping () -> Void) -> @Sendable () -> Void {
    nonisolated(unsafe) let callback: () -> Void = callback
    return { callback() }
}
