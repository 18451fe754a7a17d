// Scenarios that need a process of their own. CoCoreTests runs `core-scenarios NAME [VARIANT]` and reads the output.
import Foundation

// Several scenarios crash on purpose.
setLimit(RLIMIT_CORE, to: 0)

let variant = CommandLine.arguments.dropFirst(2).first ?? ""
switch CommandLine.arguments.dropFirst().first {
case "run-from-top-level": try runFromTopLevel()
case "dispatch-main": launchThenDispatchMain()
case "run-inside-main-block": runInsideMainBlock()
case "overflow": try overflow(on: variant)
case "wild-pointer": try followWildPointer()
case "refuse": try refuse(variant)
case "unhandled-error": try leaveErrorUnhandled()
case "idle-pool": try idlePool()
case "pool-exit": try poolExit()
case "allocations": try countAllocations()
case "no-stack": try runOutOfStacks()
case "no-descriptors": try runOutOfDescriptors()
case "stall": try stall(variant)
case "simulation-waits": try waitInSimulation()
case "signals": try interruptWaits()
case "block-task": blockTask(with: variant)
case "default-executor": try replaceDefaultExecutor(variant)
case "loop-that-fails": sumLoopThatFails()
case "first-task-local": try readTaskLocalOnNewThreads()
case "loop-in-task": loopInTask(over: variant)
case "talk-without-system-calls": talkWithoutSystemCalls(to: variant)
default:
    say("usage: core-scenarios NAME [VARIANT], with the names in Tests/core-scenarios/main.swift")
    exit(2)
}
