import CCoCore

/// Receives from any number of channels in constant time for an element, and takes none ahead.
///
/// A select costs time for each of its cases, so only a few channels are in it. Each of the others has a scout, which
/// takes nothing but reports when its channel has something. That channel then takes the place of the one that has been
/// in the select for longest, so all that have elements get their turns.
final class Merger<Element> {
    private enum News {
        case element(Element)
        case ended(channel: Int)
        case offered(channel: Int)
    }

    /// Up to 64 channels are all in the select, so that a `trySend` finds a receiver on any. With more, it has as many cases
    /// as the engine keeps on the stack.
    private let mostSelected: Int
    private let channels: [Chan<Element>]
    private let offers: Chan<Int> = Chan(.unbounded)
    private var scouts: [Int: Observer] = [:]
    private var selected: [Int] = []
    /// One for each of `selected`, and then the one for `offers`.
    private var cases: [SelectCase<News>]
    private var openCount: Int

    init(_ channels: [Chan<Element>]) {
        self.channels = channels
        openCount = channels.count
        mostSelected = channels.count <= 64 ? channels.count : 7
        cases = [offers.onReceive { .offered(channel: $0.unsafelyUnwrapped) }]
        channels.indices.forEach(select)
    }

    func next() throws -> Element? {
        while openCount > 0 {
            switch try co_select(cases) {
            case .element(let element): return element
            case .offered(let channel):
                select(channel)
                // Left to chance, it might lose its place again before it had been chosen.
                if let element = channels[channel].tryReceive() { return element }
            case .ended(let channel):
                openCount -= 1
                if let place = selected.firstIndex(of: channel) { deselect(at: place) }
            }
        }
        return nil
    }

    func stop() {
        for scout in scouts.values { scout.cancel() }
    }

    private func select(_ channel: Int) {
        scouts[channel] = nil
        if selected.count == mostSelected { sendScout(to: deselect(at: 0)) }
        let receipt: SelectCase<News> = channels[channel].onReceive { $0.map(News.element) ?? .ended(channel: channel) }
        cases.insert(receipt, at: selected.count)
        selected.append(channel)
    }

    @discardableResult
    private func deselect(at place: Int) -> Int {
        cases.remove(at: place)
        return selected.remove(at: place)
    }

    private func sendScout(to channel: Int) {
        let scout: Observer = Observer()
        let raw: OpaquePointer = channels[channel].raw
        scouts[channel] = scout
        scout.start(cco_case(CCO_CASE_OFFERED, raw, slot: UnsafeMutableRawPointer(raw))) { [offers] _ in
            offers.trySend(channel)
        }
    }
}
