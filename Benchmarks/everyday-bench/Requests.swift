import BenchKit
import CoKitLinux
import Foundation

private func get(_ count: Int, callers: Int) throws -> Figure {
    let url: URL = URL(string: setting("URL"))!
    return try measureCalls(count, callers: callers, each: "Hello, World!".utf8.count) {
        try HTTPClient.shared.co_get(url).await().body.count
    }
}

@Sendable func httpGet(_ bench: Bench) throws -> Figure {
    try get(bench.size(3000), callers: 1)
}

@Sendable func httpGets(_ bench: Bench) throws -> Figure {
    try get(bench.size(9600), callers: 32)
}
