extension CoScope {
    /// Adds a member, which need not be `Sendable`. Any code may call it. A cancelled scope cancels it at once.
    @_disfavoredOverload
    public func add(_ item: any CoCancellable) {
        adopt(item)
    }

    /// Whether it has no unfinished member. Any code may read it.
    public var isEmpty: Bool { (memberCount ?? 0) == 0 }

    /// Whether it has been cancelled. Any code may read it.
    public var isCanceled: Bool { memberCount == nil }
}

extension CoCancellable {
    /// Adds it to a scope, which cancels it when cancelled or released. Any code may call it.
    @discardableResult @_disfavoredOverload
    public func added(to scope: CoScope) -> Self {
        scope.adopt(self)
        return self
    }
}
