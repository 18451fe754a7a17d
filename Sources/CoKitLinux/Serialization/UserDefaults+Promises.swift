import Foundation

private let defaultsCalls: OrderedWork = OrderedWork()
/// One line for all instances, since any two may share a domain.
private let defaultsKeys: [String] = ["defaults"]

// All of these run in the order they were asked for, so a read sees the writes before it.
extension UserDefaults {
    /// The value for a key, or nil.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_object(forKey key: String) -> Promise<Any?> {
        read { self.object(forKey: key) }
    }

    /// The string for a key, or nil.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_string(forKey key: String) -> Promise<String?> {
        read { self.string(forKey: key) }
    }

    /// The array for a key, or nil.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_array(forKey key: String) -> Promise<[Any]?> {
        read { self.array(forKey: key) }
    }

    /// The dictionary for a key, or nil.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_dictionary(forKey key: String) -> Promise<[String: Any]?> {
        read { self.dictionary(forKey: key) }
    }

    /// The data for a key, or nil.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_data(forKey key: String) -> Promise<Data?> {
        read { self.data(forKey: key) }
    }

    /// The array of strings for a key, or nil.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_stringArray(forKey key: String) -> Promise<[String]?> {
        read { self.stringArray(forKey: key) }
    }

    /// The integer for a key, or zero.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_integer(forKey key: String) -> Promise<Int> {
        read { self.integer(forKey: key) }
    }

    /// The `Float` for a key, or zero.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_float(forKey key: String) -> Promise<Float> {
        read { self.float(forKey: key) }
    }

    /// The `Double` for a key, or zero.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_double(forKey key: String) -> Promise<Double> {
        read { self.double(forKey: key) }
    }

    /// The Boolean for a key, or false.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_bool(forKey key: String) -> Promise<Bool> {
        read { self.bool(forKey: key) }
    }

    /// The URL for a key, or nil. A string with no scheme is taken as a path.
    ///
    /// Call it from anywhere. Cancelling drops a call that has not begun, and otherwise stops only the wait.
    public func co_url(forKey key: String) -> Promise<URL?> {
        read {
            let parsed: URL? = self.string(forKey: key).flatMap(URL.init(string:))
            return parsed?.scheme == nil ? self.url(forKey: key) : parsed
        }
    }

    /// Stores a property list or a URL, or removes the key for nil, and saves to disk. Any other value is rejected.
    ///
    /// Leave mutable objects in `value` alone until the promise settles.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_set(_ value: Any?, forKey key: String) -> Promise<Void> {
        change {
            self.set(try value.flatMap(Self.storable), forKey: key)
            guard self.synchronize() else {
                throw CocoaError(.fileWriteUnknown, reason: "The defaults could not be saved after changing '\(key)'")
            }
        }
    }

    /// Removes a key and saves to disk.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_removeObject(forKey key: String) -> Promise<Void> {
        co_set(nil, forKey: key)
    }

    /// Saves changes that were made without these wrappers, and gives whether that worked.
    ///
    /// Call it from anywhere. Cancelling drops a change that has not begun, and waits for one that has.
    @discardableResult
    public func co_synchronize() -> Promise<Bool> {
        change(synchronize)
    }

    private func read<Value>(_ work: @escaping () throws -> Value) -> Promise<Value> {
        defaultsCalls.submit(keys: defaultsKeys, abandoning: true, work)
    }

    private func change<Value>(_ work: @escaping () throws -> Value) -> Promise<Value> {
        defaultsCalls.submit(keys: defaultsKeys, work)
    }

    /// The value as the next launch will read it. One that could not be read back would take the whole file with it.
    private static func storable(_ value: Any) throws -> Any? {
        // Foundation keeps only the path of a URL.
        if let url: URL = value as? URL { return url.isFileURL ? url.path : url.absoluteString }
        // In the file it lies one level down.
        let saved: Data = try PropertyListSerialization.checkedData(from: [value], format: .xml)
        return try (PropertyListSerialization.propertyList(from: saved, format: nil) as? [Any])?.first
    }
}
