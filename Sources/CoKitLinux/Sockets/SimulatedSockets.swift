import CoCore
import Glibc

// Words what an exploration's network does as the system's own sockets would.

extension SystemCallError {
    static func ifSimulationFails<Value>(
        to action: @autoclosure () -> String, _ call: () throws -> Value
    ) throws -> Value {
        do {
            return try call()
        } catch let fault as SimulatedFault {
            throw SystemCallError(action(), code: fault.code, reason: fault.reason)
        }
    }
}

extension SocketAddress {
    init(_ simulated: SimulatedAddress) throws {
        self = try Self.lookUp(simulated.host, simulated.port, flags: AI_NUMERICHOST)[0]
    }
}
