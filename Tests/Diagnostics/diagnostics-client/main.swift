// A client of CoCore for Tests/Diagnostics/run, which judges what a debugger or a sanitizer says about it.
import CoCore
import Glibc

switch CommandLine.arguments.dropFirst().joined(separator: " ") {
case "crash-in-coroutine": try crashInCoroutine()
case "crash-in-generator": try crashInGenerator()
case "correct": try shareCorrectly()
case "use-after-free": try co_run { try co_async(on: CoPool.shared) { try plantedUseAfterFree() }.await() }
case "leak": try co_run { try co_async(on: CoPool.shared) { try plantedLeak() }.await() }
case "race": try raceTwoCoroutines()
default: exit(2)
}
