import Testing

extension Contract {
    @Suite struct Properties {
        @Test func randomProgramsAgreeWithTheSequentialModel() async {
            await outside {
                for seed in UInt64(0)..<2000 {
                    let program = Program(seed: seed / 4)
                    let history = try program.history(seed: seed)
                    guard let index = World.firstImpossibleEvent(in: history, buffers: program.buffers) else {
                        continue
                    }
                    let events = history[...index].map { "\($0)" }.joined(separator: "\n")
                    return fail("seed \(seed), buffers \(program.buffers): the last event is impossible\n\(events)")
                }
            }
        }

        @Test func modelRejectsLostElementsOvertakingAndLateDeadlines() async {
            await outside {
                let receive = Program.Operation.wait([.receive(channel: 0)], .timeout(5))
                let opening: [Program.Event] = [
                    .call(party: 0, receive, time: 0), .call(party: 1, receive, time: 1),
                    .call(party: 2, .attempt(.send(channel: 0, element: 7)), time: 2),
                    .finish(party: 2, .sent(element: 7), time: 2),
                ]
                func verdict(_ ending: Program.Event...) -> Int? {
                    World.firstImpossibleEvent(in: opening + ending, buffers: [.bounded(0)])
                }
                let served = Program.Event.finish(party: 0, .received(element: 7), time: 2)
                checkEqual(verdict(served, .finish(party: 1, .timedOut, time: 6)), nil)
                checkEqual(verdict(.finish(party: 0, .timedOut, time: 5)), 4)
                checkEqual(verdict(.finish(party: 1, .received(element: 7), time: 2)), 4)
                checkEqual(verdict(served, .finish(party: 1, .timedOut, time: 7)), 5)
            }
        }
    }
}
