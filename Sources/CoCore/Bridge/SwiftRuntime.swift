import CCoCore

/// Shows the engine where Swift keeps the per-thread words that a switch must swap. See fiber/swift_state.c.
enum SwiftRuntime {
    private static let marker: TaskLocal<Bool> = TaskLocal(wrappedValue: false)

    /// Reading it runs the probe, which must come before the first switch, and stops the process if that fails.
    private static let probe: Void = {
        // An immediate Task runs on this thread, so the probe needs no other thread to be free.
        Task.immediate {
            cco_swift_probe(
                { inside, context in SwiftRuntime.marker.withValue(true) { inside(context) } },
                { SwiftRuntime.marker.get() }, Unmanaged.passUnretained(marker).toOpaque())
        }
        // The library's version does not follow the toolchain's third number.
        let version: [Substring] = _SwiftStdlibVersion.current.description.split(separator: ".")
        cco_swift_require_words(version.prefix(2).joined(separator: "."))
    }()

    static func prepare() {
        withExtendedLifetime(probe) {}
    }
}
