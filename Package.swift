// swift-tools-version: 6.2
import Glibc
import PackageDescription

let library: [Target] = [
    .target(
        name: "CCoCore",
        cSettings: [.headerSearchPath("."), .define("_GNU_SOURCE"), .define("NDEBUG", .when(configuration: .release))]),
    .target(name: "CCoFutex", cSettings: [.define("_GNU_SOURCE")]),
    .target(name: "CCoLibc", cSettings: [.define("_GNU_SOURCE")]),
    .target(name: "CoCore", dependencies: ["CCoCore", "CCoFutex"]),
    .target(
        name: "CoKitLinux",
        dependencies: ["CoCore", "CCompression", "CCurl", "CLibXML2", "CLinuxEvents", "CLinuxFiles", "CLinuxProcesses"]),
    .target(name: "CCoNonblocking", dependencies: ["CCoCore", "CCoLibc"], cSettings: [.define("_GNU_SOURCE")]),
    .target(name: "CoNonblocking", dependencies: ["CoCore", "CCoNonblocking"]),
    .target(name: "CoTLS", dependencies: ["CoKitLinux", "COpenSSL"]),
    .target(name: "CCoTesting", dependencies: ["CCoCore", "CCoFutex", "CCoLibc"], cSettings: [.define("_GNU_SOURCE")]),
    .target(name: "CoTesting", dependencies: ["CoCore", "CCoTesting"]),
    .target(name: "SwiftCoroutine", dependencies: ["CoCore"]),
]

/// A libxml2 that `PKG_CONFIG_PATH` offers, or else the system's, by a file that cannot be missing and cause a warning.
func findLibxml2() -> String {
    let folders: [Substring] = (Context.environment["PKG_CONFIG_PATH"] ?? "").split(separator: ":")
    let isOffered: Bool = folders.contains { access("\($0)/libxml-2.0.pc", R_OK) == 0 }
    let standIn: String = "\(Context.packageDirectory)/Sources/System/CLibXML2/libxml2.pc"
    // SwiftPM would split the path at a space.
    return isOffered || standIn.contains(" ") ? "libxml-2.0" : standIn
}

let systemLibraries: [Target] = [
    .systemLibrary(name: "CCompression", path: "Sources/System/CCompression"),
    .systemLibrary(name: "CCurl", path: "Sources/System/CCurl"),
    .systemLibrary(name: "CLibXML2", path: "Sources/System/CLibXML2", pkgConfig: findLibxml2()),
    .systemLibrary(name: "CLinuxEvents", path: "Sources/System/CLinuxEvents"),
    .systemLibrary(name: "CLinuxFiles", path: "Sources/System/CLinuxFiles"),
    .systemLibrary(name: "CLinuxProcesses", path: "Sources/System/CLinuxProcesses"),
    .systemLibrary(name: "CMalloc", path: "Sources/System/CMalloc"),
    .systemLibrary(name: "COpenSSL", path: "Sources/System/COpenSSL"),
    .systemLibrary(name: "CSQLite", path: "Sources/System/CSQLite"),
]

// The small examples and the benchmarks are packages of their own, in Examples and Benchmarks.
let feedfetcher: [Target] = [
    .target(
        name: "FeedKit", dependencies: ["CoKitLinux", "CLibXML2", "CMalloc", "CSQLite"],
        path: "Examples/FeedFetcher/FeedKit"),
    .executableTarget(name: "feedfetcher", dependencies: ["FeedKit"], path: "Examples/FeedFetcher/feedfetcher"),
]

let tests: [Target] = [
    .target(name: "TestSupport", path: "Tests/TestSupport"),
    .testTarget(name: "CoKitLinuxTests", dependencies: ["CoKitLinux", "TestSupport"]),
    .testTarget(
        name: "FeedFetcherTests", dependencies: ["FeedKit", "feedfetcher", "CoKitLinux", "CoTesting", "TestSupport"],
        exclude: ["Fixtures"]),
    // The counter replaces malloc, so no test target may depend on it or on the program that links it.
    .target(name: "AllocationCounter", path: "Tests/AllocationCounter"),
    .target(name: "SystemCallBan", path: "Tests/SystemCallBan"),
    .executableTarget(
        name: "core-scenarios", dependencies: ["CoCore", "AllocationCounter", "SystemCallBan"],
        path: "Tests/core-scenarios"),
    .testTarget(name: "CoCoreTests", dependencies: ["CoCore", "TestSupport"]),
    .executableTarget(name: "process-probe", dependencies: ["CoKitLinux"], path: "Tests/process-probe"),
    .testTarget(name: "NetworkTests", dependencies: ["CoKitLinux", "TestSupport"]),
    .testTarget(name: "CoTLSTests", dependencies: ["CoTLS", "COpenSSL", "CoTesting", "TestSupport"]),
    .executableTarget(name: "race-gallery", dependencies: ["CoTesting", "CoKitLinux"], path: "Tests/race-gallery"),
    .testTarget(name: "CoNonblockingTests", dependencies: ["CoNonblocking", "CoKitLinux", "CoTesting", "TestSupport"]),
    .testTarget(name: "CoTestingTests", dependencies: ["CoTesting", "CoKitLinux", "TestSupport"]),
    .testTarget(
        name: "SwiftCoroutineTests", dependencies: ["SwiftCoroutine", "TestSupport"],
        swiftSettings: [.swiftLanguageMode(.v5)]),
    .executableTarget(
        name: "diagnostics-client", dependencies: ["CoCore"], path: "Tests/Diagnostics/diagnostics-client"),
    .executableTarget(name: "soak", dependencies: ["CoCore", "CMalloc", "TestSupport"], path: "Tests/soak"),
]

let package: Package = Package(
    name: "CoKit",
    products: [
        .library(name: "CCoCore", targets: ["CCoCore"]),
        .library(name: "CCoNonblocking", targets: ["CCoNonblocking"]),
        .library(name: "CoCore", targets: ["CoCore"]),
        .library(name: "CoKitLinux", targets: ["CoKitLinux"]),
        .library(name: "CoNonblocking", targets: ["CoNonblocking"]),
        .library(name: "CoTLS", targets: ["CoTLS"]),
        .library(name: "CoTesting", targets: ["CoTesting"]),
        .library(name: "SwiftCoroutine", targets: ["SwiftCoroutine"]),
        .executable(name: "feedfetcher", targets: ["feedfetcher"]),
    ],
    targets: library + systemLibraries + feedfetcher + tests,
    cLanguageStandard: .gnu11
)
