import Foundation

/// Foundation's writers and bridges recurse without a bound, so values are measured before they get there.
enum Nesting {
    /// What Foundation's own JSON and property list readers accept, so nothing is written that cannot be read.
    static let maximumDepth: Int = 512

    static func tooDeep(_ code: CocoaError.Code) -> CocoaError {
        CocoaError(code, reason: "The value is nested more than \(maximumDepth) levels deep, or contains itself")
    }

    /// Throws `code` if the collections in `value` nest too deeply. Shows `visit` each value with its depth, a
    /// collection after its contents.
    ///
    /// It looks through mirrors, because a cast or a subscript would bridge a whole `NSArray`, recursively.
    static func check(
        _ value: Any, orThrow code: CocoaError.Code, depth: Int = 0, visit: (Any, Int) throws -> Void
    ) throws {
        let kind: Any.Type = type(of: value)
        if kind == String.self || kind == Int.self || kind == Double.self || kind == Bool.self {
            return try visit(value, depth)
        }
        let mirror: Mirror = Mirror(reflecting: value)
        if mirror.displayStyle == .optional || kind == AnyHashable.self {
            return try mirror.children.forEach { try check($0.value, orThrow: code, depth: depth, visit: visit) }
        }
        if let contents: [Any] = contents(of: mirror, kind: kind) {
            guard depth < maximumDepth else { throw tooDeep(code) }
            for element: Any in contents { try check(element, orThrow: code, depth: depth + 1, visit: visit) }
        }
        try visit(value, depth)
    }

    /// A collection's elements, or a dictionary's keys and values. Nil for anything else.
    private static func contents(of mirror: Mirror, kind: Any.Type) -> [Any]? {
        if mirror.displayStyle == .dictionary || kind is NSDictionary.Type {
            return mirror.children.flatMap { Mirror(reflecting: $0.value).children.map { $0.value } }
        }
        let isCollection: Bool =
            mirror.displayStyle == .collection || mirror.displayStyle == .set
            || kind is NSArray.Type || kind is NSSet.Type || kind is NSOrderedSet.Type
        return isCollection ? mirror.children.map { $0.value } : nil
    }
}
