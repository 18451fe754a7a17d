import CLinuxProcesses
import Foundation

/// What /proc says of one process at one moment.
struct ProcessEntry {
    let identifier: pid_t
    let parent: pid_t
    /// Whether it is on a CPU or waits for one, and so may be in the middle of a `fork`.
    let isRunning: Bool
    /// Tells it from a later process that is given the same number.
    private let startTime: Substring

    /// Nil once it has ended, even if nobody has collected its status.
    init?(_ identifier: pid_t) {
        // The program's name comes first, in brackets, and may itself hold brackets and spaces.
        let text: String = Self.contents(of: "/proc/\(identifier)/stat")
        guard let nameEnd: String.Index = text.utf8.lastIndex(of: UInt8(ascii: ")")) else { return nil }
        // By proc(5), these begin with field 3: the state. The parent is field 4, the threads 20, and the start 22.
        let fields: [Substring] = text.utf8[nameEnd...].dropFirst().split(separator: 0x20).map(Substring.init)
        guard fields.count > 19, let parent: pid_t = pid_t(fields[1]) else { return nil }
        // A process also shows as a zombie when only its first thread has ended.
        if fields[0] == "X" || (fields[0] == "Z" && fields[17] == "1") { return nil }
        (self.identifier, self.parent, isRunning, startTime) = (identifier, parent, fields[0] == "R", fields[19])
    }

    /// The same process now, or nil if it has ended.
    var current: ProcessEntry? {
        ProcessEntry(identifier).flatMap { $0.startTime == startTime ? $0 : nil }
    }

    var children: [ProcessEntry] {
        let threads: String = "/proc/\(identifier)/task"
        // A kernel built without CONFIG_PROC_CHILDREN keeps no lists, and every process has to be asked.
        let candidates: [pid_t] =
            access("/proc/thread-self/children", R_OK) != 0
            ? Self.numbers(in: "/proc")
            : Self.numbers(in: threads).flatMap { (thread: pid_t) -> [pid_t] in
                Self.contents(of: "\(threads)/\(thread)/children").split(separator: " ").compactMap { pid_t($0) }
            }
        return candidates.compactMap(ProcessEntry.init).filter { $0.parent == identifier }
    }

    /// Returns false if it has ended or is not ours to signal. It can never reach another process with this number.
    @discardableResult
    func send(_ signal: Int32) -> Bool {
        let handle: Int32 = cokit_pidfd_open(identifier)
        guard handle >= 0 else { return false }
        defer { close(handle) }
        return current != nil && cokit_pidfd_signal(handle, signal) == 0
    }

    private static func numbers(in folder: String) -> [pid_t] {
        ((try? FileManager.default.contentsOfDirectory(atPath: folder)) ?? []).compactMap { pid_t($0) }
    }

    private static func contents(of path: String) -> String {
        String(decoding: (try? FileReader.contents(of: path)) ?? Data(), as: UTF8.self)
    }
}
