// An endless source of messages on a background queue. It makes only as many as the consumer pulls.
import CoCore
import Dispatch

let background: DispatchQueue = DispatchQueue(label: "messages")

try co_run { [background] in
    let messages: Generator<String> = co_sequence(String.self, on: background) { yield in
        for number: Int in 1... {
            dispatchPrecondition(condition: .onQueue(background))
            try co_delay(.milliseconds(10))  // stands for a slow source
            print("made message \(number)")
            try yield("message \(number)")
        }
    }
    for message: String in messages.prefix(3) { print("showing \(message)") }
    print("the screen is full")
}
