import CoCore

let sum = try co_run {
    let numbers = Chan<Int>()
    co_launch {
        for number in 1...10 { try numbers.send(number) }
        numbers.close()
    }
    return numbers.reduce(0, +)
}
print("sum \(sum)")
