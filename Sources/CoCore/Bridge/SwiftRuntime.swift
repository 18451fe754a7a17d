import CCoCore

/// Shows the engine where Swift keeps the per-thread words that a switch must swap. See fiber/swift_state.c.
package enum SwiftRuntime {
    private static let marker: TaskLocal<Bool> = TaskLocal(wrappedValue: false)

    /// How many of the four were found. Reading it runs the probe, which must come before the first switch.
    package static let probedWords: Int = {
        // An immediate Task runs on this thread, so the probe needs no other thread to be free.
        Task.immediate {
            cco_swift_probe(
                { inside, context in SwiftRuntime.marker.withValue(true) { inside(context) } },
                { SwiftRuntime.marker.get() }, Unmanaged.passUnretained(marker).toOpaque())
        }
        return Int(cco_swift_probed_words())
    }()

    static func prepare() {
        withExtendedLifetime(probedWords) {}
    }
}
