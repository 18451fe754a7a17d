import CCoCore
import Synchronization

/// Where a message's answer goes, in one word. It is answered exactly once.
@usableFromInline
struct ReplyAddress<R>: BitwiseCopyable, Sendable {
    @usableFromInline typealias Answer = Result<R, any Error>

    /// `spent`, `nobody`, the address of an asker's one-place channel, or that of a retained promise plus one.
    @usableFromInline let word: UInt

    @inlinable static var spent: UInt { 0 }
    @inlinable static var nobody: UInt { 2 }

    @inlinable
    init(word: UInt) {
        self.word = word
    }

    init(promise: PromiseState<R>) {
        word = UInt(bitPattern: Unmanaged.passRetained(promise).toOpaque()) + 1  // released by `answer`
    }

    /// An error that `isSeen` is not reported if nobody takes it.
    @inlinable
    func answer(_ answer: Answer, isSeen: Bool) {
        guard word > Self.nobody && word & 1 == 0 else { return answerOtherwise(answer, isSeen: isSeen) }
        let channel: OpaquePointer = OpaquePointer(bitPattern: word).unsafelyUnwrapped
        if _fastPath(Self.offer(answer, to: channel)) { return }
        // The asker has given up, and filled the one place to say that the channel is now ours.
        cco_channel_release(channel)
        ReplyAddress(word: Self.nobody).answerOtherwise(answer, isSeen: isSeen)
    }

    @inlinable
    static func offer(_ answer: Answer, to channel: OpaquePointer) -> Bool {
        giveElement(answer, to: channel, cco_channel_try_send).succeeded
    }

    @usableFromInline
    func answerOtherwise(_ answer: Answer, isSeen: Bool) {
        guard word != Self.spent else { return }
        guard word != Self.nobody, let address = UnsafeRawPointer(bitPattern: word - 1) else {
            if case .failure(let error) = answer, !isSeen { Coroutine.report(error) }
            return
        }
        let promise: PromiseState<R> = Unmanaged<PromiseState<R>>.fromOpaque(address).takeRetainedValue()
        switch answer {
        case .success(let value): promise.fulfill(value)
        case .failure(let error): if !promise.reject(error, isSeen: isSeen) && !isSeen { Coroutine.report(error) }
        }
    }
}

/// The right to answer one message. The first answer wins, and releasing it unused answers that it was abandoned.
@usableFromInline
final class Reply<R>: Sendable {
    @usableFromInline let word: Atomic<UInt> = Atomic(0)

    @inlinable
    init() {}

    @inlinable
    deinit {
        if isOwed { answer(.failure(CoError.abandoned), isSeen: true) }
    }

    /// Whether somebody still waits for the answer.
    @inlinable
    var isOwed: Bool { word.load(ordering: .relaxed) > ReplyAddress<R>.nobody }

    @inlinable
    func answer(_ answer: Result<R, any Error>, isSeen: Bool = false) {
        let address: UInt = word.exchange(ReplyAddress<R>.spent, ordering: .acquiringAndReleasing)
        ReplyAddress<R>(word: address).answer(answer, isSeen: isSeen)
    }
}
