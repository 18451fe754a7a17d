import CoCore
import TestSupport

private typealias Lines = (Chan<Parcel>, Chan<Parcel>)
private let batch = 200

private func anyChannel() -> Chan<Parcel> {
    [0, 0, 1, 8, nil].randomElement()!.map { Chan(capacity: $0) } ?? Chan(.unbounded)
}

/// Returns whether the parcel went.
private func offer(_ parcel: Parcel, to lines: Lines) throws -> Bool {
    let line = Bool.random() ? lines.0 : lines.1
    switch Int.random(in: 0..<4) {
    case 0: return line.trySend(parcel)
    case 1: return try hurried { try line.send(parcel) } != nil
    case 2:
        return try co_select(
            lines.0.onSend(parcel) { true }, lines.1.onSend(parcel) { true }, .after(moment()) { false })
    default:
        try line.send(parcel)
        return true
    }
}

private func collect(from lines: Lines) throws -> [Parcel] {
    let line = Bool.random() ? lines.0 : lines.1
    switch Int.random(in: 0..<4) {
    case 0: return try line.receiveAll()
    case 1: return try hurried { try line.receive(count: 3) } ?? []
    case 2:
        let one: (sending Parcel?) throws -> [Parcel] = {
            guard let parcel = $0 else { throw CoError.closed }
            return [parcel]
        }
        return try co_select(lines.0.onReceive(one), lines.1.onReceive(one), .after(moment()) { [] })
    default: return [try line.receive()]
    }
}

/// Coroutines and Tasks send and receive in every way while they are cancelled. All that was sent must arrive, once.
@Sendable func exchangeParcels(_ venues: Venues) throws {
    let lines = (anyChannel(), anyChannel())
    let (sent, received) = (Locked<[Int]>([]), Locked<[Int]>([]))
    let keepers = [lines.0, lines.1].map { line in
        co_launch(on: venues.any) { for parcel in line { received.append(parcel.number) } }
    }
    let consumers = (0..<3).map { _ in
        co_launch(on: venues.any) {
            do {
                while true { for parcel in try collect(from: lines) { received.append(parcel.number) } }
            } catch CoError.closed {}
        }
    }
    let producers = (0..<3).map { index in
        co_launch(on: venues.any) {
            for number in index * batch..<(index + 1) * batch where try offer(Parcel(number), to: lines) {
                sent.append(number)
            }
        }
    }
    let tasks = [
        Task { for try await parcel in lines.0.values { received.append(parcel.number) } },
        Task {
            for number in -batch..<0 {
                try await lines.1.sendAsync(Parcel(number))
                sent.append(number)
            }
        },
    ]
    let harasser = co_launch(on: venues.any) { try harassAndJoin(consumers) }
    try harassAndJoin(producers)
    for task in tasks {
        task.cancel()
        try co_task { _ = await task.result }.await()
    }
    lines.0.close()
    lines.1.close()
    for coroutine in keepers + [harasser] { try coroutine.join() }

    let (went, came) = (sent.value.sorted(), received.value.sorted())
    require(went == came, "\(went.count) sent, \(came.count) received; \(Set(went).symmetricDifference(came)) differ")
    Tally.deliveries.add(came.count, ordering: .relaxed)
}
