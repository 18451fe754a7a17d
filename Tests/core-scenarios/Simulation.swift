import CoCore
import Foundation

/// Waits, under `co_simulate`, to read the process's own standard error, and prints what comes.
func waitInSimulation() throws {
    let pipe = Pipe()
    dup2(pipe.fileHandleForWriting.fileDescriptor, STDERR_FILENO)
    try co_simulate { try co_wait(readable: pipe.fileHandleForReading.fileDescriptor) }
    say(String(decoding: pipe.fileHandleForReading.availableData, as: UTF8.self))
}
