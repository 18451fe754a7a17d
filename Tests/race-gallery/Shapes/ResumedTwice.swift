/// A continuation is resumed twice under some schedules, which traps.
enum ResumedTwice {
    struct Closed: Error {}
    actor Line {
        var isUp = true
        func drop() { isUp = false }
        func write() throws { if !isUp { throw Closed() } }
    }
    actor Caller {
        let line = Line()
        var pending: CheckedContinuation<Void, any Error>?
        func call(mended: Bool) async throws {
            try await withCheckedThrowingContinuation { (reply: CheckedContinuation<Void, any Error>) in
                pending = reply
                Task {
                    do {
                        try await line.write()
                        settle(.success(()))
                    } catch {
                        if mended {
                            settle(.failure(error))
                        } else {
                            pending = nil
                            reply.resume(throwing: error)
                        }
                    }
                }
            }
        }
        func settle(_ result: Result<Void, any Error>) {
            pending?.resume(with: result)
            pending = nil
        }
        func hangUp() async {
            settle(.failure(Closed()))
            await line.drop()
        }
    }
    static func run(mended: Bool) async throws {
        let caller = Caller()
        let call = Task { try await caller.call(mended: mended) }
        await caller.hangUp()
        _ = await call.result
    }
}
