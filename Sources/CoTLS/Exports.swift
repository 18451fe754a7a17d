// One import gives a client TLS, the streams that it wraps and the coroutines that use them.
@_exported import CoKitLinux
