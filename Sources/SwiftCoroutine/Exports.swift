// `Coroutine`, `CoScope`, `CoCancellable` and `CoroutineScheduler` are CoCore's, and are only extended here.
@_exported import CoCore
