import CoCore
import Glibc

/// The network's name server. Every name exists, and is given an address when it is first used.
struct Hosts {
    static let loopback: String = "127.0.0.1"
    static let wildcard: String = "0.0.0.0"

    private var addresses: [String: String] = ["localhost": loopback, "::1": loopback, "::": wildcard]
    private var names: [String: String] = [:]

    mutating func address(of host: String) throws -> String {
        guard !host.isEmpty, !host.utf8.contains(0) else {
            throw SimulatedFault(EINVAL, reason: "\(host.debugDescription) is no host")
        }
        let name: String = host.lowercased()
        if let known: String = addresses[name] { return known }
        var bytes: in6_addr = in6_addr()
        if inet_pton(AF_INET, name, &bytes) == 1 || inet_pton(AF_INET6, name, &bytes) == 1 { return name }
        // This range is set aside for tests, so it is unlikely to meet an address that the program spells out.
        let number: Int = names.count + 1
        let address: String = "198.\(18 + number >> 16).\(number >> 8 & 255).\(number & 255)"
        (addresses[name], names[address]) = (address, name)
        return address
    }

    func describe(_ address: SimulatedAddress) -> String {
        "\(names[address.host] ?? address.host):\(address.port)"
    }
}
