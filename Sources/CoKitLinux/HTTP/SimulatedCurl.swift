import CCurl
import CoCore
import Foundation

/// Puts libcurl on an exploration's network. Each request claims to be for a Unix socket, so that no name is looked up
/// and no proxy is used. The path is the number of a route, and the bridge opens the socket.
final class SimulatedCurl: Sendable {
    let bridge: any SocketBridge

    init(_ network: any SimulatedNetwork) {
        bridge = network.makeBridge()
    }

    /// There is no TLS: an `https` URL is plain HTTP on port 443.
    func divert(_ handle: CurlHandle, for request: HTTPRequest) throws(HTTPFailure) {
        let (url, isHTTPS): (URL, Bool) = (request.url, request.url.isHTTPS)
        let port: UInt16 = UInt16(clamping: url.port ?? (isHTTPS ? 443 : 80))
        try handle.set(CURLOPT_PROXY, "")
        try handle.set(CURLOPT_UNIX_SOCKET_PATH, "\(bridge.route(toHost: url.host() ?? "", port: port))")
        if isHTTPS {
            try handle.set(CURLOPT_URL, "http" + request.target.dropFirst("https".count))
            try handle.set(CURLOPT_PIPEWAIT, 0)
        }
        // Unretained: the multi handle, which holds the connections, also holds this object.
        cokit_curl_supply_sockets(
            handle.raw, Unmanaged.passUnretained(self).toOpaque(),
            { context, _, address in
                SimulatedCurl.from(context).bridge.open(route: cokit_curl_number_in_path(address)) ?? CURL_SOCKET_BAD
            },
            { context, socket in
                SimulatedCurl.from(context).bridge.close(socket)
                return 0
            })
    }

    private static func from(_ context: UnsafeMutableRawPointer?) -> SimulatedCurl {
        Unmanaged<SimulatedCurl>.fromOpaque(context!).takeUnretainedValue()
    }
}
