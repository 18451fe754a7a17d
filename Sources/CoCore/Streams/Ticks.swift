/// Creates a generator that gives each instant that is a whole number of periods from now, when it has come.
///
/// A slow consumer causes no drift and no burst: the ticks that pass while it is away are skipped. A tick that it was
/// waiting for when its deadline passed is kept until the next is due. Any code may call it. With a period of zero or
/// less, the generator throws ``CoError/misuse``.
public func co_ticks(every period: Duration) -> Generator<ContinuousClock.Instant> {
    let start: ContinuousClock.Instant = co_now()
    var tick: Int128 = 1
    var isAwaited: Bool = false
    return Generator(pulling: {
        guard period > .zero else { throw CoError.misuse.because("a period must be more than zero, but is \(period)") }
        let elapsed: Duration = co_now() - start
        let (passed, since): (Int128, Int128) = elapsed.attoseconds.quotientAndRemainder(dividingBy: period.attoseconds)
        tick = max(tick, isAwaited || since == 0 ? passed : passed + 1)
        let offset: Duration = Duration(attoseconds: tick * period.attoseconds)
        isAwaited = true
        try co_delay(offset - elapsed)
        isAwaited = false
        tick += 1
        return start + offset
    })
}
