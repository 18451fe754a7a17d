// One import gives a client the wrappers and the coroutines that await them.
@_exported import CoCore
