import Synchronization

/// The classic missed wake-up: look under a lock, then park without looking again.
enum CheckThenPark {
    struct MissedWakeUp: Error {}
    final class Latch: Sendable {
        let state = Mutex<(isOpen: Bool, wake: (@Sendable () -> Void)?, missed: Bool)>((false, nil, false))
        func park(_ wake: @escaping @Sendable () -> Void, mended: Bool) {
            let isLate = state.withLock {
                if $0.isOpen { $0.missed = !mended } else { $0.wake = wake }  // unmended, it would sleep for ever
                return $0.isOpen
            }
            if isLate { wake() }
        }
        func wait(checked: Bool, mended: Bool) async {
            if state.withLock({ $0.isOpen }) { return }
            if checked {
                await withCheckedContinuation { me in park({ me.resume() }, mended: mended) }
            } else {
                await withUnsafeContinuation { me in park({ me.resume() }, mended: mended) }
            }
        }
        func open() {
            state.withLock {
                $0.isOpen = true
                return $0.wake
            }?()
        }
    }
    static func run(checked: Bool, mended: Bool) async throws {
        let latch = Latch()
        let opener = Task { latch.open() }
        await latch.wait(checked: checked, mended: mended)
        await opener.value
        if latch.state.withLock({ $0.missed }) { throw MissedWakeUp() }
    }
}
