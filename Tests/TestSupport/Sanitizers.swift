import Glibc

/// A sanitizer brings its own allocator and fault handler, and makes each coroutine far dearer. `__tsan_init` would
/// prove nothing, since CCoFutex defines it too.
package let isSanitized: Bool = dlsym(nil, "__asan_init") != nil || dlsym(nil, "__tsan_acquire") != nil
