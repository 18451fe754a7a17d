/// Why the database cannot be used, or refused a change.
package struct StoreError: Error, CustomStringConvertible {
    let path: String
    let reason: String
    /// Another process holds the lock.
    var isBusy: Bool = false

    package var description: String { "database \(path): \(reason)" }
}
