// What CoKitLinux asks of an exploration's network. CoTesting supplies it, and neither module imports the other.

/// One end of a connection. The host is in numbers.
package struct SimulatedAddress: Hashable, Sendable {
    package let host: String
    package let port: UInt16

    package init(host: String, port: UInt16) {
        (self.host, self.port) = (host, port)
    }
}

/// Stands for a system call that fails with this value of `errno`.
package struct SimulatedFault: Error {
    package let code: Int32
    package let reason: String?

    package init(_ code: Int32, reason: String? = nil) {
        (self.code, self.reason) = (code, reason)
    }
}

package protocol SimulatedNetwork: AnyObject, Sendable {
    func listen(host: String, port: UInt16) throws -> any SimulatedListener
    func connect(host: String, port: UInt16) throws -> any SimulatedStream
    func makeBridge() -> any SocketBridge

    /// What stands in for `original` during this run, so that an object which runs share carries nothing between them.
    func standIn<Object: AnyObject>(for original: Object, _ make: () -> Object) -> Object
    /// Call it from an original's `deinit`.
    func releaseUnusedStandIns()
}

/// It closes when it is released.
package protocol SimulatedListener: AnyObject, Sendable {
    var address: SimulatedAddress { get }

    func accept() throws -> any SimulatedStream
    func close()
}

/// It closes when it is released.
package protocol SimulatedStream: AnyObject, Sendable {
    var local: SimulatedAddress { get }
    var remote: SimulatedAddress { get }

    func checkOpen() throws
    func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int
    func write(_ bytes: UnsafeRawBufferPointer) throws
    func closeWrite() throws
    func close()
}

/// Puts a C library that needs real sockets on the simulated network. One coroutine drives the library.
package protocol SocketBridge: AnyObject, Sendable {
    /// A number for the way from the calling code to that port, the same each time.
    func route(toHost host: String, port: UInt16) -> Int
    /// A connected socket, or nil if the connection is refused. It never waits.
    func open(route: Int) -> Int32?
    func close(_ socket: Int32)

    /// Sets the library's one timer, in virtual time. Nil turns it off.
    func setTimer(_ delay: Duration?)
    /// Waits until `poller` is readable or the timer is due, and returns whether the timer is.
    func wait(for poller: Int32) throws -> Bool
}
