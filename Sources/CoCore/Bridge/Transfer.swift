import CCoCore

/// One of the engine's four ways to move an element into or out of a channel.
@usableFromInline typealias Transfer = (OpaquePointer?, UnsafeMutableRawPointer?) -> cco_status

/// An element that the channel does not take is released.
@inlinable @inline(__always)
func giveElement<Element>(_ element: consuming Element, to channel: OpaquePointer, _ transfer: Transfer) -> cco_status {
    var unsent: Element? = consume element
    return withSlot(for: Element.self) { slot in
        slot.initialize(to: unsent.take().unsafelyUnwrapped)
        let status: cco_status = transfer(channel, slot)
        if _slowPath(!status.succeeded) { slot.deinitialize(count: 1) }
        return status
    }
}

@inlinable @inline(__always)
func takeElement<Element>(from channel: OpaquePointer, _ transfer: Transfer) -> (element: Element?, status: cco_status)
{
    withSlot(for: Element.self) { slot in
        let status: cco_status = transfer(channel, slot)
        return (_fastPath(status.succeeded) ? .some(slot.move()) : nil, status)
    }
}

/// Says in a dump what the channel's senders and receivers wait on.
@usableFromInline
func nameWaits(on channel: OpaquePointer, send: StaticString, receive: StaticString) {
    cco_channel_name_waits(channel, send.engineText, receive.engineText)
}
