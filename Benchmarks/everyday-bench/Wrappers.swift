import BenchKit
import CoKitLinux
import Foundation

private struct Person: Codable {
    let id: Int
    let name: String
    let email: String
    let tags: [String]
    let active: Bool
}

private let personJSON: Data = Data(
    #"{"id":123456,"name":"Example Name","email":"someone@example.com","tags":["one","two"],"active":true}"#.utf8)
private let fileSize: Int = 3000
private let smallFile: URL = URL(fileURLWithPath: setting("FILE"))
private let smallPath: String = setting("FILE")

/// A wrapper and, as "foundation-NAME", the call that it wraps. Both must return `expected`.
private func pair(
    _ name: String, count: Int, each expected: @autoclosure @escaping @Sendable () -> Int,
    wrapper: @escaping @Sendable () throws -> Int, foundation: @escaping @Sendable () throws -> Int
) -> [(String, Workload)] {
    [(name, wrapper), ("foundation-\(name)", foundation)].map {
        (name: String, call: @escaping @Sendable () throws -> Int) in
        (name, { (bench: Bench) in try measureCalls(bench.size(count), each: expected(), call) })
    }
}

private func fileWorkloads() -> [(String, Workload)] {
    let (contents, target): (Data, URL) = (Data(count: fileSize), URL(fileURLWithPath: setting("MEMORY_FILE")))
    let read: [(String, Workload)] = pair("read-file", count: 40_000, each: fileSize) {
        try Data.co_contents(of: smallFile).await().count
    } foundation: {
        try Data(contentsOf: smallFile).count
    }
    let write: [(String, Workload)] = pair("write-file", count: 30_000, each: 1) {
        try contents.co_write(to: target).await()
        return 1
    } foundation: {
        try contents.write(to: target)
        return 1
    }
    let exists: [(String, Workload)] = pair("file-exists", count: 100_000, each: 1) {
        try FileManager.default.co_fileExists(atPath: smallPath).await() ? 1 : 0
    } foundation: {
        FileManager.default.fileExists(atPath: smallPath) ? 1 : 0
    }
    let attributes: [(String, Workload)] = pair("attributes", count: 15_000, each: fileSize) {
        try Int(FileManager.default.co_attributesOfItem(atPath: smallPath).await()[.size] as? UInt64 ?? 0)
    } foundation: {
        try Int(FileManager.default.attributesOfItem(atPath: smallPath)[.size] as? UInt64 ?? 0)
    }
    return read + write + exists + attributes
}

private func jsonWorkloads() -> [(String, Workload)] {
    let person: Person = try! JSONDecoder().decode(Person.self, from: personJSON)
    let decode: [(String, Workload)] = pair("json-decode", count: 25_000, each: person.id) {
        try JSONDecoder().co_decode(Person.self, from: personJSON).await().id
    } foundation: {
        try JSONDecoder().decode(Person.self, from: personJSON).id
    }
    let encode: [(String, Workload)] = pair("json-encode", count: 25_000, each: personJSON.count) {
        try JSONEncoder().co_encode(person).await().count
    } foundation: {
        try JSONEncoder().encode(person).count
    }
    return decode + encode
}

func wrapperWorkloads() -> [String: Workload] {
    Dictionary(uniqueKeysWithValues: fileWorkloads() + jsonWorkloads())
}

@Sendable func readFiles(_ bench: Bench) throws -> Figure {
    try measureCalls(bench.size(64_000), callers: 32, each: fileSize) {
        try Data.co_contents(of: smallFile).await().count
    }
}
