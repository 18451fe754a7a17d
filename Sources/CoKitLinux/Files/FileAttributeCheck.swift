import Foundation

extension Dictionary where Key == FileAttributeKey, Value == Any {
    /// Foundation traps on a number out of range, and skips a value of the wrong type as if it had been set.
    func checkedForSetting() throws -> Self {
        for (key, value): (FileAttributeKey, Any) in self {
            let isValid: Bool =
                switch key {
                case .posixPermissions: Self.isInteger(value, upTo: 0o177777)
                case .ownerAccountID, .groupOwnerAccountID: Self.isInteger(value, upTo: Int(UInt32.max))
                case .ownerAccountName, .groupOwnerAccountName: value is String
                case .modificationDate: (value as? Date)?.isStorable == true
                default: true
                }
            guard isValid else {
                throw CocoaError(
                    .featureUnsupported, reason: "The value for \(key.rawValue) is out of range or of the wrong type")
            }
        }
        return self
    }

    private static func isInteger(_ value: Any, upTo limit: Int) -> Bool {
        let integer: Int? = exactly(value) ?? (value as? NSNumber).flatMap { Int(exactly: $0) }
        return integer.map((0...limit).contains) == true
    }
}
