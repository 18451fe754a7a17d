// swift-tools-version: 6.2
import PackageDescription

let library: [Target] = [
    .target(
        name: "CCoCore",
        cSettings: [.headerSearchPath("."), .define("_GNU_SOURCE"), .define("NDEBUG", .when(configuration: .release))]),
    .target(name: "CoCoreLocks"),
    .target(name: "CoCore", dependencies: ["CCoCore", "CoCoreLocks"]),
    .target(name: "CoKitLinux", dependencies: ["CoCore", "CCurl", "CLibXML2"]),
]

let systemLibraries: [Target] = [
    .systemLibrary(name: "CCurl", path: "Sources/System/CCurl"),
    .systemLibrary(name: "CLibXML2", path: "Sources/System/CLibXML2", pkgConfig: "libxml-2.0"),
    .systemLibrary(name: "CSQLite", path: "Sources/System/CSQLite"),
]

let examples: [Target] = [
    .executableTarget(name: "hello-server", dependencies: ["CoKitLinux"], path: "Examples/HelloServer"),
    .target(
        name: "FeedKit", dependencies: ["CoKitLinux", "CLibXML2", "CSQLite"], path: "Examples/FeedFetcher/FeedKit"),
    .executableTarget(name: "feedfetcher", dependencies: ["FeedKit"], path: "Examples/FeedFetcher/Main"),
]

let benchmarks: [Target] = [
    .executableTarget(name: "cokit-bench", dependencies: ["CoCore"], path: "Benchmarks/Workloads")
]

let tests: [Target] = [
    .target(name: "TestSupport", path: "Tests/Support"),
    .testTarget(name: "CoKitLinuxTests", dependencies: ["CoKitLinux", "TestSupport"], path: "Tests/FoundationTests"),
    .testTarget(
        name: "FeedFetcherTests", dependencies: ["FeedKit", "feedfetcher", "CoKitLinux", "TestSupport"],
        exclude: ["Fixtures"]),
    // The counter replaces malloc, so no test target may depend on it or on the program that links it.
    .target(name: "AllocationCounter", path: "Tests/Scenarios/AllocationCounter"),
    .executableTarget(
        name: "core-scenarios", dependencies: ["CoCore", "AllocationCounter"], path: "Tests/Scenarios",
        exclude: ["AllocationCounter"]),
    .testTarget(name: "CoCoreTests", dependencies: ["CoCore", "TestSupport"]),
]

let package: Package = Package(
    name: "CoKit",
    products: [
        .library(name: "CCoCore", targets: ["CCoCore"]),
        .library(name: "CoCore", targets: ["CoCore"]),
        .library(name: "CoKitLinux", targets: ["CoKitLinux"]),
        .executable(name: "feedfetcher", targets: ["feedfetcher"]),
    ],
    targets: library + systemLibraries + examples + benchmarks + tests,
    cLanguageStandard: .gnu11
)
