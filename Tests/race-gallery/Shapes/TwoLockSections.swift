import Synchronization

/// A race between two critical sections with no await between them.
enum TwoLockSections {
    struct Stale: Error {}
    final class Cell: Sendable { let value = Mutex(0) }
    final class Board: Sendable {
        let state = Mutex<(latest: Int, mirrors: [Cell])>((0, []))
        func post(_ value: Int) {
            state.withLock {
                $0.latest = value
                for cell in $0.mirrors { cell.value.withLock { $0 = value } }
            }
        }
        func mirror(atOnce: Bool) -> Cell {
            let cell = Cell()
            if atOnce {
                state.withLock { state in
                    cell.value.withLock { $0 = state.latest }
                    state.mirrors.append(cell)
                }
            } else {
                let latest = state.withLock { $0.latest }
                cell.value.withLock { $0 = latest }
                state.withLock { $0.mirrors.append(cell) }  // a post since the first section is lost
            }
            return cell
        }
    }
    static func run(mended: Bool) async throws {
        let board = Board()
        let poster = Task { board.post(1) }
        let cell = board.mirror(atOnce: mended)
        await poster.value
        if cell.value.withLock({ $0 }) != 1 { throw Stale() }
    }
}
