import CCoCore

extension Coroutine {
    /// Lists every live coroutine of the process, each after its parent. Any code may call it.
    ///
    /// The others go on meanwhile, so each entry is true of a slightly different moment.
    public static func snapshot() -> [CoroutineInfo] {
        let collector: Collector = Collector()
        cco_snapshot(
            { Unmanaged<Collector>.fromOpaque($1).takeUnretainedValue().add($0.pointee) },
            Unmanaged.passUnretained(collector).toOpaque())
        return collector.coroutines
    }
}

private final class Collector {
    private struct StaticText: Hashable {
        let text: UnsafePointer<CChar>
        let line: UInt32
    }

    private(set) var coroutines: [CoroutineInfo] = []
    private let start: ContinuousClock.Instant = .now
    /// So that all the coroutines of one site, or with one reason to wait, share a string.
    private var strings: [StaticText: String] = [:]

    func add(_ seen: cco_sighting) {
        let state: CoroutineInfo.State =
            switch seen.activity {
            case CCO_NOT_STARTED: .notStarted
            case CCO_READY: .ready
            case CCO_RUNNING: .running
            default: .waiting
            }
        coroutines.append(
            CoroutineInfo(
                id: seen.id, name: seen.name.map { String(cString: $0) }, parent: seen.parent == 0 ? nil : seen.parent,
                launchSite: string(seen.site.file, line: seen.site.line), state: state,
                waitsOn: seen.waits_on.map { string($0) },
                waitingSince: state == .waiting ? start - .nanoseconds(seen.waited) : nil,
                isCancelled: seen.is_cancelled))
    }

    private func string(_ text: UnsafePointer<CChar>, line: UInt32 = 0) -> String {
        let key: StaticText = StaticText(text: text, line: line)
        if let known = strings[key] { return known }
        let fresh: String = String(cString: text) + (line == 0 ? "" : ":\(line)")
        strings[key] = fresh
        return fresh
    }
}
