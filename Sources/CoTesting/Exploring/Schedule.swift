import CCoTesting

/// What decides a run's choices.
///
/// A seed's low four bits say which kind it stands for. All ones mean that the rest spell out a script, so a
/// counterexample that has been made simple replays in one run. Any other value is a random schedule's horizon.
enum Schedule {
    case random(seed: UInt64)
    /// Every choice is the ordinary one, except these.
    case script([cct_deviation])

    private static let tagBits: UInt64 = 4
    private static let scriptTag: UInt64 = 15

    init(seed: UInt64) {
        guard seed & Self.scriptTag == Self.scriptTag else {
            self = .random(seed: seed)
            return
        }
        var bits: UInt64 = seed >> Self.tagBits
        var script: [cct_deviation] = []
        while let gap: UInt32 = Self.read(from: &bits), let value: UInt32 = Self.read(from: &bits) {
            script.append(cct_deviation(index: (script.last?.index ?? .max) &+ gap, value: value))
        }
        self = .script(script)
    }

    /// The seed of a search's later run, for a body that makes up to `choices` choices.
    static func seed(ofRun run: Int, from first: UInt64, choices: UInt32) -> UInt64 {
        var bits: UInt64 = first &* 0x9e37_79b9_7f4a_7c15 &+ UInt64(run)
        bits = (bits ^ bits >> 30) &* 0xbf58_476d_1ce4_e5b9
        bits = (bits ^ bits >> 27) &* 0x94d0_49bb_1331_11eb
        let exponent: UInt64 = UInt64(UInt32.bitWidth - (choices / horizon(0)).leadingZeroBitCount)
        return (bits >> 24) << tagBits | min(exponent, scriptTag - 1)
    }

    /// Nil for a script that is too long for one.
    var seed: UInt64? {
        switch self {
        case .random(let seed):
            return seed
        case .script(let script):
            var (bits, length): (UInt64, UInt64) = (Self.scriptTag, Self.tagBits)
            var previous: UInt32 = .max
            for deviation: cct_deviation in script {
                Self.write(deviation.index &- previous, to: &bits, length: &length)
                Self.write(deviation.value, to: &bits, length: &length)
                previous = deviation.index
            }
            return length <= UInt64.bitWidth ? bits : nil
        }
    }

    /// `fallback` is the seed that leads to a script which is too long for one of its own.
    func withPlan<Result>(fallback: UInt64, _ body: (inout cct_plan) -> Result) -> Result {
        var plan: cct_plan = cct_plan()
        switch self {
        case .random(let seed):
            (plan.seed, plan.horizon) = (seed, Self.horizon(seed & Self.scriptTag))
            return body(&plan)
        case .script(let script):
            plan.seed = seed ?? fallback
            return script.withUnsafeBufferPointer {
                (plan.is_scripted, plan.script, plan.script_length) = (true, $0.baseAddress, $0.count)
                return body(&plan)
            }
        }
    }

    private static func horizon(_ exponent: UInt64) -> UInt32 { 4 << exponent }

    /// Elias's gamma code, from the low end: a zero for each digit after the number's first, a one, and those digits.
    private static func write(_ number: UInt32, to bits: inout UInt64, length: inout UInt64) {
        let digits: UInt64 = UInt64(UInt32.bitWidth - 1 - number.leadingZeroBitCount)
        bits |= ((UInt64(number) - 1 << digits) << 1 | 1) << (length + digits)
        length += 2 * digits + 1
    }

    private static func read(from bits: inout UInt64) -> UInt32? {
        let digits: Int = bits.trailingZeroBitCount
        guard digits < UInt32.bitWidth else { return nil }
        defer { bits >>= 2 * digits + 1 }
        return UInt32(1 << digits | bits >> (digits + 1) & (1 << digits - 1))
    }
}
