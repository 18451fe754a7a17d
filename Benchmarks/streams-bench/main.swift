// Workloads on pipes and sockets. The files in go/ do the same work.
import BenchKit

runWorkload(from: ["lines": lines, "short-lines": shortLines])
