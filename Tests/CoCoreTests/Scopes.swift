import CoCore
import TestSupport
import Testing

private final class Member: CoCancellable, Sendable {
    let cancellations: Locked<Int>
    let completion = Promise<Void>()

    init(_ cancellations: Locked<Int>) { self.cancellations = cancellations }

    func cancel() { cancellations.add(1) }

    func whenComplete(_ callback: @escaping @Sendable () -> Void) { completion.whenComplete(callback) }
}

extension Contract {
    @Suite struct Scopes {
        @Test func cancellingOrReleasingAScopeCancelsItsMembers() async {
            await everywhere {
                for isReleased in [false, true] {
                    var scope: CoScope? = CoScope()
                    let coroutine = co_launch(in: scope) { try waitForever() }
                    let actor = co_actor(of: Int.self, in: scope) { _ in try waitForever() }
                    let (promise, channel, inner) = (Promise<Int>(), Chan<Int>(), CoScope())
                    let nested = co_launch { try waitForever() }.added(to: inner)
                    scope?.add(promise)
                    scope?.add(channel)
                    scope?.add(inner)
                    check(!coroutine.isCancelled)
                    if isReleased { scope = nil } else { scope?.cancel() }
                    try coroutine.join()
                    try actor.join()
                    try nested.join()
                    check(promise.wasCancelled && channel.isClosed)
                    withExtendedLifetime(inner) {}
                }
            }
        }

        @Test func whateverIsAddedAfterCancellationIsCancelledAtOnce() async {
            await everywhere {
                let scope = CoScope()
                scope.cancel()
                check(Promise<Int>().added(to: scope).wasCancelled)
                check(co_launch(in: scope) { fail("the body ran") }.isCancelled)
            }
        }

        @Test func membersAreHeldWeaklyAndForgottenOnceFinished() async {
            await outside {
                let (scope, cancellations) = (CoScope(), Locked(0))
                let (finished, live) = (Member(cancellations), Member(cancellations))
                for member in [finished, live, Member(cancellations)] { scope.add(member) }
                finished.completion.fulfill(())
                scope.cancel()
                scope.cancel()
                checkEqual(cancellations.value, 1)
                withExtendedLifetime([finished, live]) {}
            }
        }

        @Test func scopeCancelsACoroutineWhoseHandleWasDropped() async {
            await everywhere {
                let (scope, started, ended) = (CoScope(), Promise<Void>(), Promise<Void>())
                _ = co_launch {
                    defer { ended.fulfill(()) }
                    started.fulfill(())
                    try waitForever()
                }.added(to: scope)
                try started.await()
                scope.cancel()
                try ended.await()
            }
        }

        @Test func coroutineLaunchedInAScopeIsNotAChild() async {
            await everywhere {
                let (scope, result) = (CoScope(), Promise<Bool>())
                try whileCancelled { co_launch(in: scope) { result.fulfill(co_isActive()) } }
                check(try result.await())
                withExtendedLifetime(scope) {}
            }
        }
    }
}
