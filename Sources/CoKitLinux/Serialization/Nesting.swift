import Foundation

/// Foundation's writers and bridges recurse without a bound, so values are measured before they get there.
enum Nesting {
    /// What Foundation's own JSON and property list readers accept, so nothing is written that cannot be read.
    static let maximumDepth: Int = 512

    static func tooDeep(_ code: CocoaError.Code) -> CocoaError {
        CocoaError(code, reason: "The value is nested more than \(maximumDepth) levels deep, or contains itself")
    }

    /// Throws `code` if the collections in `value` nest too deeply. Shows `visit` everything that is not a collection.
    ///
    /// It looks through mirrors, because a cast or a subscript would bridge a whole `NSArray`, recursively.
    static func check(
        _ value: Any, orThrow code: CocoaError.Code, depth: Int = 0, visit: (Any) throws -> Void = { _ in }
    ) throws {
        let kind: Any.Type = type(of: value)
        if kind == String.self || kind == Int.self || kind == Double.self || kind == Bool.self {
            return try visit(value)
        }
        let mirror: Mirror = Mirror(reflecting: value)
        let isWrapper: Bool =
            mirror.displayStyle == .optional || mirror.displayStyle == .tuple || kind == AnyHashable.self
        guard isWrapper || isCollection(kind, style: mirror.displayStyle) else { return try visit(value) }
        guard isWrapper || depth < maximumDepth else { throw tooDeep(code) }
        for child: Mirror.Child in mirror.children {
            try check(child.value, orThrow: code, depth: isWrapper ? depth : depth + 1, visit: visit)
        }
    }

    private static func isCollection(_ kind: Any.Type, style: Mirror.DisplayStyle?) -> Bool {
        style == .collection || style == .dictionary || style == .set
            || kind is NSArray.Type || kind is NSDictionary.Type || kind is NSSet.Type || kind is NSOrderedSet.Type
    }
}
