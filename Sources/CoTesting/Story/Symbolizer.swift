import CCoTesting
import Foundation
import Synchronization

/// Turns code addresses into source lines, through the llvm-symbolizer that comes with Swift. Without that program, or
/// without debug information, it finds none.
enum Symbolizer {
    struct Frame: Decodable {
        let symbol: String
        let file: String
        let line: Int

        private enum CodingKeys: String, CodingKey {
            case symbol = "FunctionName"
            case file = "FileName"
            case line = "Line"
        }
    }

    private struct Answer: Decodable {
        let frames: [Frame]?

        private enum CodingKeys: String, CodingKey {
            case frames = "Symbol"
        }
    }

    private static let known: Mutex<[UInt: [Frame]]> = Mutex([:])

    /// In the toolchain whose runtime is loaded, or else on `PATH`.
    private static let program: URL? = {
        let toolchain: [String] = cct_runtime_path().map { [String(cString: $0) + "/../../../../bin"] } ?? []
        let path: [String] = ProcessInfo.processInfo.environment["PATH"]?.components(separatedBy: ":") ?? []
        return (toolchain + path).map { URL(filePath: $0).standardized.appending(path: "llvm-symbolizer") }
            .first { FileManager.default.isExecutableFile(atPath: $0.path) }
    }()

    /// For each address, the functions inlined there and then the one that holds them.
    static func frames(at addresses: Set<UInt>) -> [UInt: [Frame]] {
        known.withLock { (known: inout [UInt: [Frame]]) in
            let missing: [UInt] = addresses.filter { known[$0] == nil }
            for (address, frames): (UInt, [Frame]) in zip(missing, ask(about: missing)) { known[address] = frames }
            return known
        }
    }

    private static func ask(about addresses: [UInt]) -> [[Frame]] {
        guard let program: URL = program, !addresses.isEmpty else { return [] }
        let (process, output): (Process, Pipe) = (Process(), Pipe())
        process.executableURL = program
        process.arguments = ["--output-style=JSON", "--no-demangle", "--no-debuginfod"] + addresses.map(query)
        (process.standardOutput, process.standardError) = (output, FileHandle.nullDevice)
        guard (try? process.run()) != nil, let json: Data = try? output.fileHandleForReading.readToEnd() else {
            return []
        }
        return ((try? JSONDecoder().decode([Answer].self, from: json)) ?? []).map { $0.frames ?? [] }
    }

    private static func query(_ address: UInt) -> String {
        var base: UInt = 0
        let path: String = cct_file_of_code(address, &base).map { String(cString: $0) } ?? ""
        return "\"\(path.isEmpty ? "/proc/\(getpid())/exe" : path)\" 0x\(String(address - base, radix: 16))"
    }
}
