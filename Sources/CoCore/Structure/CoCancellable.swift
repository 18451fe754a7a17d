/// Something that a ``CoScope`` can cancel.
public protocol CoCancellable: AnyObject {
    /// Cancels it. Any code may call it, and it never suspends.
    func cancel()

    /// Calls back once it has ended, in whatever way. Any code may call it.
    @preconcurrency
    func whenComplete(_ callback: @escaping @Sendable () -> Void)
}

extension CoCancellable where Self: Sendable {
    /// Adds it to a scope, which cancels it when cancelled or released. Any code may call it.
    @discardableResult
    public func added(to scope: CoScope) -> Self {
        scope.adopt(self)
        return self
    }
}

extension Promise {
    /// Adds it to a scope, which cancels it when cancelled or released. Any code may call it.
    @discardableResult
    public func added(to scope: CoScope) -> Self {
        scope.adopt(self)
        return self
    }
}

/// A handle whose work goes on after it is released, so a scope must hold the work instead.
package protocol WorkHandle {
    var work: any CoCancellable { get }
}

extension Promise: WorkHandle {
    package var work: any CoCancellable { state }
}

extension CoActor: WorkHandle {
    package var work: any CoCancellable { coroutine }
}
