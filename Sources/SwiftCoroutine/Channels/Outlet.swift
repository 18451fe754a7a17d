/// The four ways to take an element from a channel, through any number of `map`s.
struct Outlet<Element> {
    let wait: () throws -> Element
    let poll: () -> Element?
    let next: () -> Element?
    /// Calls back with nil if the channel ends or the observer is cancelled.
    let observe: (Observer, @escaping (Element?) -> Void) -> Void

    func map<T>(_ transform: @escaping (Element) -> T) -> Outlet<T> {
        Outlet<T>(
            wait: { transform(try wait()) }, poll: { poll().map(transform) }, next: { next().map(transform) },
            observe: { observer, done in observe(observer) { done($0.map(transform)) } })
    }
}
