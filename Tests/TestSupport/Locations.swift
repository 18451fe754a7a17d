import Foundation

/// The folder that holds Package.swift.
package let checkoutRoot: URL = URL(fileURLWithPath: #filePath).resolvingSymlinksInPath()
    .deletingLastPathComponent().deletingLastPathComponent().deletingLastPathComponent()

/// The program `name` from the same build as the running tests.
package func builtExecutable(_ name: String) throws -> URL {
    let runner: String = try FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/exe")
    return try findExecutable(name, in: [URL(fileURLWithPath: runner).deletingLastPathComponent().path])
}

/// The program `name` on the `PATH`, such as `python3`.
package func installedExecutable(_ name: String) throws -> URL {
    let searchPath: String = ProcessInfo.processInfo.environment["PATH"] ?? "/usr/bin:/bin"
    return try findExecutable(name, in: searchPath.split(separator: ":").map(String.init))
}

private struct MissingExecutable: Error, CustomStringConvertible {
    let description: String
}

private func findExecutable(_ name: String, in folders: [String]) throws -> URL {
    for folder: String in folders where FileManager.default.isExecutableFile(atPath: "\(folder)/\(name)") {
        return URL(fileURLWithPath: "\(folder)/\(name)")
    }
    throw MissingExecutable(description: "no program \(name) in \(folders.joined(separator: ", "))")
}
