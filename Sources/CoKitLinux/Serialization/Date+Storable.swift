import Foundation

extension Date {
    /// Whether it falls in the years 1 to 9999. False for NaN, which comparing `Date`s would let through.
    var isStorable: Bool {
        let year10000: TimeInterval = 253_402_300_800
        return timeIntervalSince1970 >= Date.distantPast.timeIntervalSince1970 && timeIntervalSince1970 < year10000
    }
}
