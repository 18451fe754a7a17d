import CoCore
import Testing

extension Contract {
    /// Bad arguments that a program survives. `Processes` has those that stop it.
    @Suite struct Arguments {
        @Test func impossibleArgumentIsMisuseAndIsNamed() async {
            await everywhere {
                checkContains(checkThrows(CoError.misuse) { try co_delay(Double.nan) }, "NaN")
                checkContains(checkThrows(CoError.misuse) { try co_group(limit: 0) { _ in } }, "limit")
                checkContains(checkThrows(CoError.misuse) { try [1].co_map(limit: -1) { $0 } }, "limit")
                checkContains(checkThrows(CoError.misuse) { try Chan<Int>().receive(count: -1) }, "count")
                checkContains(checkThrows(CoError.misuse) { try co_sequence(Int.self) { () in }.take(-1) }, "count")
                checkContains(checkThrows(CoError.misuse) { try Coroutine.current?.join() }, "itself")
            }
        }

        @Test func tinyStackIsRoundedUpAndAHugeOneIsOutOfResources() async {
            await everywhere {
                for size in [Int.min, 0, 1] { checkEqual(try co_async(stackSize: size) { "\(1.5)" }.await(), "1.5") }
                checkThrows(CoError.outOfResources) { try co_async(stackSize: .max) { fail("the body ran") }.await() }
            }
        }

        @Test func hugeCapacityCostsNothingUntilItIsUsed() async {
            await everywhere {
                let channel = Chan<Int>(capacity: .max)
                try CoSemaphore(.max).withPermit { try co_group(limit: .max) { try $0.launch { try channel.send(1) } } }
                checkEqual(drain(channel), [1])
            }
        }
    }
}
