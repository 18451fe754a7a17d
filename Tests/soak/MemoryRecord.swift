import CMalloc
import Foundation

/// The process's memory between rounds, ten times a second.
struct MemoryRecord {
    private var heap: [Int] = []
    private var resident: [Int] = []
    private var mapped: [Int] = []
    private var nextSample = ContinuousClock.now

    mutating func sample() {
        guard ContinuousClock.now >= nextSample else { return }
        nextSample = .now + .milliseconds(100)
        guard let text = try? String(contentsOfFile: "/proc/self/statm", encoding: .utf8) else { fail("no /proc") }
        let bytes = text.split(separator: " ").compactMap { Int($0) }.map { $0 * Int(getpagesize()) }
        mapped.append(bytes[0])
        resident.append(bytes[1])
        heap.append(mallinfo2().uordblks)
    }

    /// The first quarter warms the caches. After it, a leak lifts even the lowest reading above the earlier peak.
    /// The allowances cover threads that start late, each with its own caches, stack and allocator arena.
    func verdict() -> String {
        let measures = [("heap", heap, 2 << 20), ("resident", resident, 16 << 20), ("mapped", mapped, 1 << 30)]
        return measures.map { name, samples, allowance in
            let quarter = samples.count / 4
            guard let early = samples[quarter..<2 * quarter].max(), let late = samples.suffix(quarter).min() else {
                fail("too few rounds ended to judge memory; give it more seconds")
            }
            let summary =
                "\(name): at most \(early >> 10) KiB in the second quarter, at least \(late >> 10) KiB in the last"
            require(late <= early + allowance, "memory grows; \(summary)")
            return summary
        }.joined(separator: "\n")
    }
}
