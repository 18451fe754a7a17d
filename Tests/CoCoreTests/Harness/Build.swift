import Foundation

#if DEBUG
    let isOptimized = false
#else
    let isOptimized = true
#endif

/// A sanitizer brings its own allocator and fault handler, and makes each coroutine far dearer.
let isSanitized = dlsym(nil, "__asan_init") != nil || dlsym(nil, "__tsan_init") != nil
