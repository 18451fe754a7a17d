/// `co_blocking` for work on values that the compiler cannot prove safe to share, such as `Any`.
///
/// Asking for `sending` would stop a caller from using a `[String: Any]` again, though it is a value. So the
/// wrappers take such arguments as Foundation does, and their docs say to leave mutable objects alone meanwhile.
func offload<Value>(_ work: @escaping () throws -> Value) -> Promise<Value> {
    let shared: () throws -> Value = handedOver(work)
    return co_blocking { handedOver(try shared()) }
}
