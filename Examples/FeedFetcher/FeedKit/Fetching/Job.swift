/// One element's place among the downloads that may run at once. Only that element's coroutine uses it.
package final class Job {
    private var release: (() -> Void)?

    init(release: @escaping () -> Void) { self.release = release }

    /// Lets the next download start, while this coroutine goes on to wait for the store. A second call does nothing.
    package func giveUpPlace() { release.take()?() }
}
